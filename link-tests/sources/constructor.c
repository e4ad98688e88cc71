/* A library that does all of a part's work while the loader holds its lock: WHEN is constructor or destructor.
 * With OPENER defined, this is the program that opens and closes it. */
#include "part.h"

#ifdef OPENER
#include <dlfcn.h>

int main(void) {
  void *library = dlopen("./libbusy.so", RTLD_NOW | RTLD_LOCAL);
  REQUIRE(library && dlclose(library) == 0);
  puts("closed");
  return 0;
}
#else
extern const struct part first;

__attribute__((WHEN)) static void busy(void) {
  static struct work work;
  first.allocate(&work);
  first.compute(&work);
  first.release(&work);
  puts("worked");
}
#endif
