#include "io/signals.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>

static _Thread_local int holds;
static _Thread_local sigset_t held;

/* A signal that the program handles, ignores or blocks is left to it. */
void hold_signals(void)
{
    static const int endings[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGALRM,  SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGVTALRM};
    if (holds++ > 0)
        return;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigemptyset(&held);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction action;
        if (!sigismember(&blocked, endings[i]) && sigaction(endings[i], NULL, &action) == 0 &&
            action.sa_handler == SIG_DFL)
            sigaddset(&held, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &held, NULL);
}

void release_signals(void)
{
    if (holds > 0 && --holds == 0)
        pthread_sigmask(SIG_UNBLOCK, &held, NULL);
}

bool is_uninterrupted(void)
{
    sigset_t waiting;
    if (holds == 0 || sigpending(&waiting) != 0 || sigandset(&waiting, &waiting, &held) != 0 || sigisemptyset(&waiting))
        return true;
    errno = EINTR;
    return false;
}
