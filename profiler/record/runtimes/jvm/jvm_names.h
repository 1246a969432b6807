/* Names as a Java programmer writes them, from those in class files. They are alike in each run. */
#pragma once

/* "java.util.HashMap.get", from "java/util/HashMap" and "get". */
char *jvm_names_function(const char *class_name, const char *method);

/* "java/util/HashMap.java", from "java/util/HashMap$Node" and "HashMap.java". */
char *jvm_names_file(const char *class_name, const char *file);

/* "(int, String[])", from "(I[Ljava/lang/String;)V". */
char *jvm_names_parameters(const char *signature);
