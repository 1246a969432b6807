/* The user who ran us through sudo. */
#pragma once

/* Under sudo, a private file must belong to the user who invoked that, or they could not read it.
 */
void invoker_give_file(int fd);
