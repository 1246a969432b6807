AC_INIT([truecycle], [0.1.0])
AC_CONFIG_SRCDIR([profiler/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_RANLIB
AM_PROG_AR

AS_CASE([$host],
  [x86_64-*linux*], [arch=x86_64],
  [aarch64-*linux*], [arch=aarch64],
  [AC_MSG_ERROR([truecycle runs on Linux for x86-64 and arm64, not on $host])])
AM_CONDITIONAL([ARCH_X86_64], [test "$arch" = x86_64])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [AC_SUBST([SANITIZERS], ['-fsanitize=address,undefined -fno-sanitize-recover=all'])])

m4_ifndef([PKG_PROG_PKG_CONFIG],
  [m4_fatal([pkg-config is missing: install the package pkg-config and run autoreconf again])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([install the package pkg-config])])

dnl NEED_MODULE(PREFIX, pkg-config module, oldest version, package) and NEED_LIBRARY(header, library,
dnl function, package) note what is missing or too old, so that one message can name it all.
missing= too_old=
AC_DEFUN([NEED_MODULE], [PKG_CHECK_MODULES([$1], [$2 >= $3], [],
  [AS_IF([found=`$PKG_CONFIG --modversion $2 2>/dev/null`], [too_old="$too_old
  $2 is $found, and must be $3 or newer"], [missing="$missing $4"])])])
AC_DEFUN([NEED_LIBRARY],
  [AC_CHECK_HEADER([$1], [AC_CHECK_LIB([$2], [$3], [:], [missing="$missing $4"])],
     [missing="$missing $4"])])

dnl The versions are the oldest that were tried. docs/install.md lists them too.
NEED_MODULE([GLIB], [glib-2.0], [2.74], [libglib2.0-dev])
NEED_MODULE([ELF], [libelf], [0.188], [libelf-dev])
NEED_MODULE([DW], [libdw], [0.188], [libdw-dev])
NEED_MODULE([UNWIND], [libunwind-generic], [1.6.2], [libunwind-dev])
NEED_MODULE([JANSSON], [jansson], [2.14], [libjansson-dev])
NEED_MODULE([LZMA], [liblzma], [5.4], [liblzma-dev])
AC_CHECK_HEADER([elfutils/debuginfod.h], [], [missing="$missing libdebuginfod-dev"])
NEED_MODULE([XML], [libxml-2.0], [2.9.14], [libxml2-dev])
NEED_MODULE([SQLITE], [sqlite3], [3.40], [libsqlite3-dev])
NEED_MODULE([ZSTD], [libzstd], [1.5.4], [libzstd-dev])
NEED_MODULE([CAPSTONE], [capstone], [4.0.2], [libcapstone-dev])
NEED_MODULE([CURSES], [ncursesw], [6.4], [libncurses-dev])
NEED_MODULE([CURL], [libcurl], [7.88], [libcurl4-openssl-dev])
NEED_MODULE([ZLIB], [zlib], [1.2.13], [zlib1g-dev])
NEED_LIBRARY([perfmon/pfmlib.h], [pfm], [pfm_initialize], [libpfm4-dev])
NEED_LIBRARY([libiberty/demangle.h], [iberty], [cplus_demangle], [libiberty-dev])
AC_CHECK_FUNC([closefrom], [], [too_old="$too_old
  the C library lacks closefrom, which came with glibc 2.34"])
AC_CHECK_DECL([PERF_RECORD_MISC_MMAP_BUILD_ID], [], [too_old="$too_old
  the kernel's headers must be those of Linux 5.12 or newer"], [#include <linux/perf_event.h>])
AS_IF([test -n "$too_old"],
  [AC_MSG_ERROR([libraries are too old:$too_old
The self-contained download needs none of them. See docs/install.md.])])
AS_IF([test -n "$missing"],
  [AC_MSG_ERROR([libraries are missing. On Debian and Ubuntu:
  sudo apt-get install$missing])])

dnl Only truecycle-static needs these: what the libraries link in turn.
STATIC_LIBS=`$PKG_CONFIG --static --libs glib-2.0 libdw libunwind-generic libxml-2.0 sqlite3 2>/dev/null`
AC_SUBST([STATIC_LIBS])

dnl Only `make check` needs these.
PKG_CHECK_MODULES([CUNIT], [cunit], [], [MISSING_FOR_TESTS=" libcunit1-dev"])
AC_CHECK_PROG([BATS], [bats], [bats])
AC_CHECK_PROG([JQ], [jq], [jq])
AS_IF([test -z "$BATS"], [MISSING_FOR_TESTS="$MISSING_FOR_TESTS bats"])
AS_IF([test -z "$JQ"], [MISSING_FOR_TESTS="$MISSING_FOR_TESTS jq"])
AS_IF([test -n "$MISSING_FOR_TESTS"],
  [AC_MSG_WARN([make check needs the packages$MISSING_FOR_TESTS])])
AC_SUBST([MISSING_FOR_TESTS])
AM_CONDITIONAL([CAN_TEST], [test -z "$MISSING_FOR_TESTS"])

AM_CONDITIONAL([CAN_RUN], [test "$cross_compiling" != yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
