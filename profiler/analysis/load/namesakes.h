/* Where functions of one module have one name, each gets as much added as tells it from the rest.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

void namesakes_tell_apart(Profile *profile);
