// The sizes of a wave function, and where everything lies. model.rs checks its structures against these, and has the
// meaning of each field.

// The doubles of a walker's proposal, before its MOs.
#define PROPOSAL_POINT 0
#define PROPOSAL_IS_VALID 3
// Whether the walker's present state gives no finite ratio, so that nothing can be updated from it.
#define PROPOSAL_IS_LOST 4
// What a GPU keeps between the start of a sweep's move and its end.
#define PROPOSAL_OLD_JASTROW 5
#define PROPOSAL_FORWARD 6
#define PROPOSAL_VALUES 8

// The doubles that a walker has for the determinants of one spin.
#define STATE_LOG 0
#define STATE_SIGN 1
#define STATE_HAS_WEIGHTS 2
#define STATE_HAS_SLOPES 3
#define STATE_TOTAL 4

// The doubles before a walker's coordinates. They count its moves, and a copy leaves them alone.
#define RECORD_HEAD 8
#define MAX_EXCITATION 16

struct SpinModel {
  long first, electrons, virtuals, row, inverse_row, strings;
  long state, values, inverse, table, slopes, effective, ratios, weights, cofactors;
  long excitation_starts, holes, particles, cofactor_starts, term_starts, partners, slope_starts, slope_entries;
  long term_coefficients, mo_coefficients, aos, cusps;
};

struct Model {
  long electrons, electron_row, nuclei, nucleus_row, ao_num, has_determinants, has_jastrow, aord, bord, cord;
  long record_len, powers, powers_by_electron, power_sums, own_sums, proposal, work, work_row;
  long centres, charges, kappa_en, a, b, c, same_spin, indices, ecp_starts, ecp_terms, ecp_cutoffs;
  double kappa_ee, ee_constant, en_constant, nuclear_energy;
  SpinModel spins[2];
};
