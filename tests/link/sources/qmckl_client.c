/* A program that knows only QMCkl. Its argument is a TREXIO folder or file. */
#include <qmckl.h>
#include <stdio.h>

int main(int argc, char **argv) {
  const qmckl_context context = qmckl_context_create();
  int64_t ao_num = 0;
  if (argc < 2 || qmckl_check(context, qmckl_trexio_read(context, argv[1], 4000))) return 1;
  if (qmckl_check(context, qmckl_get_ao_basis_ao_num(context, &ao_num))) return 1;
  printf("%d AOs\n", (int)ao_num);
  return qmckl_context_destroy(context);
}
