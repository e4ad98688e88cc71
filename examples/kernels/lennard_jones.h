/* What ../lennard_jones.c and its kernels share. In these units, sigma, epsilon and the mass are 1. */
#define CUTOFF 2.5

/* A periodic cube of this length, cut into side^3 cells. A cell is no narrower than CUTOFF, and side is at least 3. */
typedef struct { double length; int side; } cube;
