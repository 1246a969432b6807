/* Means of repeated runs, and how far they can be trusted. Intervals follow Student's t. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define USUAL_CONFIDENCE 0.95

/* Starts zeroed. */
struct series {
    size_t count;
    double mean;
    double squares; /* of the distances from the mean */
};

void series_add(struct series *series, double value);
double series_variance(const struct series *series);

/* Half the width of the mean's 95 % interval, or a negative number for fewer than two values. */
double series_margin(const struct series *series);

/* Half the width of the interval for the difference of two means, by Welch. Negative as above. */
double series_difference_margin(const struct series *a, const struct series *b, double confidence);

/* The t for which [-t, t] holds this much of the distribution. */
double series_student_t(double confidence, double degrees_of_freedom);
