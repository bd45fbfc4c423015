/* Standard error, and the ways that the process ends. */
#ifndef CLI_WRITE_TERMINAL_H
#define CLI_WRITE_TERMINAL_H

#include <stdint.h>

/* A signal that ends the process first removes the bar and any unfinished file. A closed pipe or a
 * file size limit becomes an error of the write. */
void handle_signals(void);

/* Prints "clustr: KIND: MESSAGE". */
void complain(const char *kind, const char *message);

/* A clustr_progress that draws a bar, if standard error is a terminal and the work takes long.
 * `user` points to the seconds_now() of its start. */
int32_t show_progress(void *user, const char *stage, double fraction);
void hide_progress(void);

/* Removes the bar and any unfinished file. */
void tidy_up(void);

double seconds_now(void);

#endif
