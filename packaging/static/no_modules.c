/*
 * The static program loads no shared library. The host's would bring a second C library of another
 * version into the process. The linker sends these calls here, by --wrap in Makefile.am.
 */
#include <langinfo.h>
#include <locale.h>
#include <stddef.h>
#include <string.h>

void *refuse_library(const char *name, int mode) __asm__("__wrap_dlopen");
char *explain_refusal(void) __asm__("__wrap_dlerror");
void *refuse_glibc_module(const char *name, int mode) __asm__("__wrap___libc_dlopen_mode");
char *set_utf8_or_c_locale(int category, const char *name) __asm__("__wrap_setlocale");
char *real_setlocale(int category, const char *name) __asm__("__real_setlocale");

void *refuse_library(const char *name, int mode)
{
    return NULL;
}

char *explain_refusal(void)
{
    return "which the static truecycle cannot load; use the .deb, or build from source";
}

/* glibc loads its name services and character sets this way. */
void *refuse_glibc_module(const char *name, int mode)
{
    return NULL;
}

/* Any other character set is a module, and GLib cannot print a message without it. */
char *set_utf8_or_c_locale(int category, const char *name)
{
    char *chosen = real_setlocale(category, name);
    return chosen && name && strcmp(nl_langinfo(CODESET), "UTF-8") != 0
               ? real_setlocale(category, "C")
               : chosen;
}
