/* Records failures, and describes them. */
#include "context.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* The interface gives no length for these two texts. Real programs have at least this much room. */
enum { LAST_ERROR_BYTES = 256, FORTRAN_STRING_BYTES = 128 };

static __thread failure without_context;

static failure *failure_of(context *c) { return c ? &c->last_failure : &without_context; }

qmckl_exit_code fail(const call *at, qmckl_exit_code code, const char *format, ...) {
  failure *last = failure_of(at->context);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(last->message, sizeof last->message, format, arguments);
  va_end(arguments);
  snprintf(last->function, sizeof last->function, "%s", at->name);
  return last->code = code;
}

qmckl_exit_code fail_as_ferry(const call *at, qmckl_exit_code argument) {
  switch (ferry_last_status()) {
    case FERRY_ERROR_OUT_OF_MEMORY:
      return fail(at, QMCKL_ALLOCATION_FAILED, "%s", ferry_last_error());
    case FERRY_ERROR_INVALID_POINTER:
    case FERRY_ERROR_OUT_OF_RANGE:
    case FERRY_ERROR_OVERLAP:
    case FERRY_ERROR_READ_ONLY:
    case FERRY_ERROR_FILE:
      return fail(at, argument, "%s", ferry_last_error());
    default:
      return fail(at, QMCKL_FAILURE, "%s", ferry_last_error());
  }
}

static const char *name_of(qmckl_exit_code error) {
#define ARGUMENT(number) "Invalid argument " #number
  static const char *const from_0[] = {
      "Success",    ARGUMENT(1),  ARGUMENT(2),  ARGUMENT(3),  ARGUMENT(4),  ARGUMENT(5),  ARGUMENT(6),
      ARGUMENT(7),  ARGUMENT(8),  ARGUMENT(9),  ARGUMENT(10), ARGUMENT(11), ARGUMENT(12), ARGUMENT(13),
      ARGUMENT(14), ARGUMENT(15), ARGUMENT(16), ARGUMENT(17), ARGUMENT(18), ARGUMENT(19), ARGUMENT(20)};
  static const char *const from_failure[] = {"Failure",
                                             NULL,
                                             "Invalid context",
                                             "Allocation failed",
                                             "De-allocation failed",
                                             "Not provided",
                                             "Index out of bounds",
                                             "Already set",
                                             "Invalid exit code"};
  if (error == QMCKL_ERRNO) return strerror(errno);
  if (error >= QMCKL_SUCCESS && error <= QMCKL_INVALID_ARG_20) return from_0[error];
  if (error >= QMCKL_FAILURE && error <= QMCKL_INVALID_EXIT_CODE) return from_failure[error - QMCKL_FAILURE];
  return "Unknown error";
}

const char *qmckl_string_of_error(qmckl_exit_code error) { return name_of(error); }

void qmckl_string_of_error_f(qmckl_exit_code error, char string[]) {
  memset(string, 0, FORTRAN_STRING_BYTES);
  snprintf(string, FORTRAN_STRING_BYTES, "%s", name_of(error));
}

qmckl_exit_code qmckl_last_error(qmckl_context handle, char string[]) {
  const call at = begin_call(handle, __func__, false);
  const failure *last = failure_of(at.context);
  if (!string) return at.context ? QMCKL_INVALID_ARG_2 : QMCKL_FAILURE;
  const int len = snprintf(string, LAST_ERROR_BYTES, "Error -- %s -- in %s\n%s", name_of(last->code), last->function,
                           last->message);
  if (len >= LAST_ERROR_BYTES) memcpy(string + LAST_ERROR_BYTES - sizeof "...", "...", sizeof "...");
  return at.context ? QMCKL_SUCCESS : QMCKL_FAILURE;
}

qmckl_exit_code qmckl_check(qmckl_context handle, qmckl_exit_code rc) {
  if (rc == QMCKL_SUCCESS) return rc;
  const failure *last = failure_of(begin_call(handle, __func__, false).context);
  fprintf(stderr, "QMCKL ERROR: %s\n%s: %s\n", name_of(rc), last->function, last->message);
  return rc;
}
