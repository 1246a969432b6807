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

dnl NEED_MODULE(PREFIX, pkg-config module, package) and NEED_LIBRARY(header, library, function,
dnl package) note what is missing, so that one message can name it all.
missing=
AC_DEFUN([NEED_MODULE], [PKG_CHECK_MODULES([$1], [$2], [], [missing="$missing $3"])])
AC_DEFUN([NEED_LIBRARY],
  [AC_CHECK_HEADER([$1], [AC_CHECK_LIB([$2], [$3], [:], [missing="$missing $4"])],
     [missing="$missing $4"])])

NEED_MODULE([GLIB], [glib-2.0 >= 2.68], [libglib2.0-dev])
NEED_MODULE([ELF], [libelf], [libelf-dev])
NEED_MODULE([DW], [libdw], [libdw-dev])
NEED_MODULE([UNWIND], [libunwind-generic], [libunwind-dev])
NEED_MODULE([JANSSON], [jansson >= 2.13], [libjansson-dev])
NEED_MODULE([LZMA], [liblzma], [liblzma-dev])
AC_CHECK_HEADER([elfutils/debuginfod.h], [], [missing="$missing libdebuginfod-dev"])
NEED_MODULE([XML], [libxml-2.0], [libxml2-dev])
NEED_MODULE([SQLITE], [sqlite3 >= 3.36], [libsqlite3-dev])
NEED_MODULE([ZSTD], [libzstd], [libzstd-dev])
AS_IF([test "$arch" = x86_64], [NEED_MODULE([CAPSTONE], [capstone >= 4], [libcapstone-dev])])
NEED_MODULE([ZLIB], [zlib], [zlib1g-dev])
NEED_LIBRARY([perfmon/pfmlib.h], [pfm], [pfm_initialize], [libpfm4-dev])
NEED_LIBRARY([libiberty/demangle.h], [iberty], [cplus_demangle], [libiberty-dev])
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
