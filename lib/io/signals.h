/* Putting off the signals that would end the process, while a file has a name that must not stay. It takes no handler:
 * they are blocked on the calling thread, and the runtime's own threads never take them. */
#ifndef WEFT_IO_SIGNALS_H
#define WEFT_IO_SIGNALS_H

#include <stdbool.h>

/* Holds nest. A signal that came meanwhile takes effect when the thread's last one is released. */
void hold_signals(void);
void release_signals(void);

/* False, with EINTR in errno, if a held signal is waiting to end the process. */
bool is_uninterrupted(void);

#endif
