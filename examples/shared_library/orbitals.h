/* A small library that is written for QMCkl's device interface. */
#ifndef ORBITALS_H
#define ORBITALS_H

#include <qmckl_gpu.h>

#define ORBITALS_AO_NUM 2
#define ORBITALS_BOND 1.4

/* Gives a context H2 in the STO-3G basis, with nuclei at z = 0 and z = ORBITALS_BOND. */
qmckl_exit_code_device orbitals_set_basis(qmckl_context_device context);

/* From coord[point][3] to vgl[point][5][ORBITALS_AO_NUM], both on the device. */
qmckl_exit_code_device orbitals_vgl(qmckl_context_device context, int64_t point_num, const double *coord, double *vgl);

/* ferry_runtime_id(), as the library sees it. */
uint64_t orbitals_runtime_id(void);

#endif
