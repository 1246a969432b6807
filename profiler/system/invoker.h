#pragma once

/* Under sudo, a private file must belong to the user who invoked that, or they could not read it.
 */
void give_to_invoker(int fd);
