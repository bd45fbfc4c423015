#include "write/terminal.h"

#include "write/file.h"
#include "write/text.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 30
};

/* A bar that came and went sooner would only flicker. */
static const double seconds_before_bar = 0.25;

static volatile sig_atomic_t bar_is_shown;

double seconds_now(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int32_t show_progress(void *user, const char *stage, double fraction)
{
    const double *started = user;
    if (seconds_now() - *started < seconds_before_bar || !isatty(STDERR_FILENO))
        return 0;
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '#', (size_t)(fraction * BAR_WIDTH));
    bar_is_shown = 1;
    (void)fprintf(stderr, "\r[%-*s] %3.0f%% %.40s\033[K", BAR_WIDTH, bar, 100 * fraction, stage);
    (void)fflush(stderr);
    return 0;
}

void hide_progress(void)
{
    static const char erase_line[] = "\r\033[K";
    if (bar_is_shown && write(STDERR_FILENO, erase_line, sizeof erase_line - 1) > 0)
        bar_is_shown = 0;
}

void complain(const char *kind, const char *message)
{
    hide_progress();
    (void)fprintf(stderr, "clustr: %s: ", kind);
    put_text(stderr, message, FOR_TERMINAL);
    put(stderr, "\n");
}

void tidy_up(void)
{
    hide_progress();
    abandon_file();
}

/* The handler has been reset, so the signal now ends the process, as the shell expects. */
static void on_signal(int number)
{
    tidy_up();
    (void)raise(number);
}

void handle_signals(void)
{
    (void)setvbuf(stderr, NULL, _IOLBF, 0);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    for (int64_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction inherited;
        if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            (void)sigaction(endings[i], &action, NULL);
    }
}
