#include "profiler/analysis/model/series.h"

#include <math.h>

enum {
    STEPS = 20000
};

void series_add(struct series *series, double value)
{
    double distance = value - series->mean;
    series->mean += distance / (double)++series->count;
    series->squares += distance * (value - series->mean);
}

double series_variance(const struct series *series)
{
    return series->count > 1 ? series->squares / (double)(series->count - 1) : 0;
}

/* With t = sqrt(n) tan(a), the density is proportional to cos(a)^(n-1) on a finite range. */
double series_student_t(double confidence, double degrees_of_freedom)
{
    const double step = M_PI_2 / STEPS;
    double whole =
        exp(lgamma(degrees_of_freedom / 2) - lgamma((degrees_of_freedom + 1) / 2)) * sqrt(M_PI) / 2;
    double left = confidence * whole;
    double angle = 0;
    for (int i = 0; i < STEPS; i++) {
        double area = pow(cos((i + 0.5) * step), degrees_of_freedom - 1) * step;
        angle = (i + fmin(left / area, 1)) * step;
        left -= area;
        if (left <= 0)
            break;
    }
    return sqrt(degrees_of_freedom) * tan(angle);
}

static double variance_of_mean(const struct series *series)
{
    return series_variance(series) / (double)series->count;
}

double series_margin(const struct series *series)
{
    if (series->count < 2)
        return -1;
    return series_student_t(USUAL_CONFIDENCE, (double)series->count - 1) *
           sqrt(variance_of_mean(series));
}

double series_difference_margin(const struct series *a, const struct series *b, double confidence)
{
    if (a->count < 2 || b->count < 2)
        return -1;
    double first = variance_of_mean(a);
    double second = variance_of_mean(b);
    if (first + second == 0)
        return 0;
    double freedom =
        (first + second) * (first + second) /
        (first * first / (double)(a->count - 1) + second * second / (double)(b->count - 1));
    return series_student_t(confidence, freedom) * sqrt(first + second);
}
