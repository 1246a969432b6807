/*
 * Keeps ICU's 30 MB of tables out of the static program. libxml2 decodes UTF-8, UTF-16 and
 * ISO-8859-1 by itself. For any other encoding it gets no converter here, and says so.
 */
#include <libxml/xmlversion.h>

#ifdef LIBXML_ICU_ENABLED
#include <stdlib.h>
#include <unicode/ucnv.h>

UConverter *ucnv_open(const char *converterName, UErrorCode *err)
{
    *err = U_FILE_ACCESS_ERROR;
    return NULL;
}

/* The rest need a converter, so nothing reaches them. */
static void without_converter(void)
{
    abort();
}

#define NEEDS_CONVERTER(name) __typeof__(name)(name) __attribute__((alias("without_converter")))
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wattribute-alias"
#endif
NEEDS_CONVERTER(ucnv_close);
NEEDS_CONVERTER(ucnv_convertEx);
NEEDS_CONVERTER(ucnv_setFromUCallBack);
NEEDS_CONVERTER(ucnv_setToUCallBack);
NEEDS_CONVERTER(UCNV_FROM_U_CALLBACK_STOP);
NEEDS_CONVERTER(UCNV_TO_U_CALLBACK_STOP);
#endif
