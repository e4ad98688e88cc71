// What moves a walker's numbers without computing any.

// Copies a slice of the source's record to the scratch memory, or from there to this walker's.
BLOCK_FUNCTION void copy_slice(const Walker &walker, const Job &job, const Step &step) {
  const long source = ((const int *)job.input)[blockIdx.x] - job.index_base;
  if (source == blockIdx.x) return;
  double *saved = step.values + blockIdx.x * step.count;
  const bool is_walker = source >= 0 && source < job.walker_num;
  FOR_THREADS(at, step.count) {
    if (step.stage == STAGE_RESTORE_SLICE)
      walker.record[step.first + at] = saved[at];
    else
      saved[at] = is_walker ? job.records[source * walker.model.record_len + step.first + at] : NOT_A_NUMBER;
  }
}

BLOCK_FUNCTION void store_mos(const Walker &walker, const Step &step) {
  const SpinModel &own = walker.model.spins[spin_of(walker.model, step.first)];
  const int orbitals = own.electrons + own.virtuals, rows = 5 * step.count;
  const double *from = step.values + (long)blockIdx.x * rows * orbitals;
  double *to = walker.record + own.values + (step.first - own.first) * 5 * own.row;
  FOR_ROWS(row, rows) FOR_LANES(mo, orbitals) to[row * own.row + mo] = from[(long)row * orbitals + mo];
}

BLOCK_FUNCTION void transfer(const Walker &walker, const Job &job) {
  const Model &model = walker.model;
  const double *input = (const double *)job.input;
  const long first = blockIdx.x * model.electrons;
  switch (job.operation) {
    case OPERATION_ADOPT:
      FOR_THREADS(at, RECORD_HEAD + 3 * model.electron_row)
        walker.record[at] = input ? input[blockIdx.x * job.input_stride + at] : 0;
      break;
    case OPERATION_SET_COORD:
      FOR_THREADS(electron, model.electrons)
        store_point(walker.record + RECORD_HEAD + electron, load_point(input + 3 * (first + electron)),
                    model.electron_row);
      break;
    case OPERATION_GET_COORD:
      FOR_THREADS(electron, model.electrons)
        store_point((double *)job.output + 3 * (first + electron), position(walker, electron));
      break;
    case OPERATION_GET_ACCEPTED:
      if (THREAD == 0) ((long *)job.output)[blockIdx.x] = (long)walker.record[0];
      break;
  }
}
