/* How the program tells of a failure: by a message, and by its exit status. */
#ifndef CLI_COMPLAINTS_H
#define CLI_COMPLAINTS_H

typedef enum exit_status {
    STATUS_RESULT = 0,   /* also with warnings, a stall, or the budget used up */
    STATUS_FAILED = 1,   /* a run failed or diverged */
    STATUS_BAD_INPUT = 2 /* bad usage, or data that cannot be used */
} exit_status;

/* Writes one line to standard error, after the program's name. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints a warning and frees it. It is never held, since it is not why a command fails. */
void warn_of(char *doubt);

/* From now on a complaint is not written, and only the last one is kept. It is "" until then. */
void hold_complaints(void);
const char *held_complaint(void);

#endif
