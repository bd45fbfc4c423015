/* Catches what is written to standard output and standard error. */
#ifndef TESTS_PROMISES_CAPTURE_H
#define TESTS_PROMISES_CAPTURE_H

struct capture {
    int file, output, error;
};

struct capture start_capture(void);

/* Puts the streams back, and fails with the text if there was any. */
void assert_silence(struct capture capture);

#endif
