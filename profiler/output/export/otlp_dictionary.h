/*
 * The tables that all profiles of one OTLP request share. Each function gives an index into its
 * table, and adds the entry if it is new. Entry 0 of every table is the empty one.
 */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/output/export/json.h"

typedef struct otlp_dictionary OtlpDictionary;

OtlpDictionary *otlp_dictionary_new(const Profile *profile);

uint32_t otlp_dictionary_string(OtlpDictionary *dictionary, const char *text);
uint32_t otlp_dictionary_stack(OtlpDictionary *dictionary, uint32_t stack);
uint32_t otlp_dictionary_text_attribute(OtlpDictionary *dictionary, const char *key,
                                        const char *text);
uint32_t otlp_dictionary_number_attribute(OtlpDictionary *dictionary, const char *key,
                                          uint32_t number);

/* Appends it as an object, and frees it. */
void otlp_dictionary_finish(OtlpDictionary *dictionary, GString *text);
