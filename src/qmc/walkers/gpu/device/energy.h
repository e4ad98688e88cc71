// One electron's part of the local energy. ../../cpu/energy.rs has the same for the CPU.
//
// Only the device knows how many quadrature points there are, so the orbitals at those are evaluated here. The non-local
// energy is linear in the AOs, so a thread sums one AO over the points, and multiplies by that AO's weight in the effective row.

// The doubles that describe an AO. `MoEvaluator::plain_aos` has the layout.
#define AO_HEAD 9
// The quadrature points whose Jastrow terms are summed together.
#define POINTS_TOGETHER 4

// The rows of the quadrature's rotation.
struct Rotation {
  Point x, y, z;
};

// The points around one nucleus, and what multiplies the determinants' ratio at each. It lies in shared memory.
struct Quadrature {
  Rotation rotation;
  Point points[QUADRATURE_POINTS];
  double exponents[QUADRATURE_POINTS], factors[QUADRATURE_POINTS];
};

// The rotation is uniform if the four parts are normal numbers.
BLOCK_FUNCTION Rotation of_quaternion(double w, double x, double y, double z) {
  const double s = 2 / (w * w + x * x + y * y + z * z);
  return {{1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)},
          {s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)},
          {s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)}};
}

// A vertex of the icosahedron. Its sides are 1 and the golden ratio, scaled so that their squares add up to 1.
BLOCK_FUNCTION Point direction(const Rotation &rotation, int vertex) {
  const double low = vertex & 1 ? -0.5257311121191336 : 0.5257311121191336,
               high = vertex & 2 ? -0.8506508083520399 : 0.8506508083520399;
  const Point plain = vertex < 4 ? Point{0, low, high} : vertex < 8 ? Point{high, 0, low} : Point{low, high, 0};
  return {dot(rotation.x, plain), dot(rotation.y, plain), dot(rotation.z, plain)};
}

BLOCK_FUNCTION double integer_power(double base, int exponent) {
  double power = 1;
  ROLLED for (int left = exponent < 0 ? -exponent : exponent; left > 0; left--) power *= base;
  return exponent < 0 ? 1 / power : power;
}

// The local potential, or the sum over l of (2l + 1) v_l P_l(`cosine`).
BLOCK_FUNCTION double potential(const Walker &walker, int nucleus, bool is_local, double r, double cosine) {
  const long *starts = walker.integers + walker.model.ecp_starts + nucleus;
  double sum = 0;
  ROLLED for (long at = starts[0]; at < starts[1]; at++) {
    const double *term = walker.reals + walker.model.ecp_terms + 4 * at, channel = term[3];
    if ((channel < 0) != is_local) continue;
    double previous = 0, legendre = 1;
    ROLLED for (double l = 0; l < channel; l++) {
      const double next = ((2 * l + 1) * cosine * legendre - l * previous) / (l + 1);
      previous = legendre, legendre = next;
    }
    sum += fabs(2 * channel + 1) * legendre * term[0] * integer_power(r, (int)term[2]) * exp(-term[1] * r * r);
  }
  return sum;
}

BLOCK_FUNCTION double ao_value(const double *table, const double *head, Point point) {
  const Point offset = point - load_point(head);
  const double r2 = dot(offset, offset), *primitive = table + (long)head[5], *term = table + (long)head[7];
  if (r2 > head[3]) return 0;
  double radial = 0, angular = 0;
  ROLLED for (int left = (int)head[6]; left > 0 && !(r2 > primitive[2]); left--, primitive += 3) radial += primitive[1] * exp(-primitive[0] * r2);
  ROLLED for (int left = (int)head[8]; left > 0; left--, term += 4) {
    double product = term[0];
    UNROLLED for (int axis = 0; axis < 3; axis++) {
      ROLLED for (int power = (int)term[1 + axis]; power > 0; power--) product *= along(offset, axis);
    }
    angular += product;
  }
  if (head[4] > 0) radial *= integer_power(sqrt(r2), (int)head[4]);
  return radial * angular;
}

// This thread's part of the sum of the factors times the determinants' ratios. The points lie at `r` from `middle`.
BLOCK_FUNCTION double integrate(const Walker &walker, int electron, const Quadrature &quadrature, Point middle, double r) {
  const Model &model = walker.model;
  if (!model.has_determinants) return THREAD < QUADRATURE_POINTS ? quadrature.factors[THREAD] : 0;
  const SpinModel &own = model.spins[spin_of(model, electron)];
  const double *table = walker.reals + own.aos,
               *effective = walker.record + own.effective + (electron - own.first) * own.row;
  const int orbitals = own.electrons + own.virtuals;
  double sum = 0;
  FOR_THREADS(ao, model.ao_num) {
    const double *head = table + AO_HEAD * (long)ao, *coefficients = walker.reals + own.mo_coefficients + ao;
    const Point offset = load_point(head) - middle;
    const double gap = sqrt(dot(offset, offset)) - r;
    if (gap * gap > head[3]) continue;
    double weight = 0, values = 0;
    _Pragma("unroll 4") for (int mo = 0; mo < orbitals; mo++) weight += effective[mo] * coefficients[mo * model.ao_num];
    ROLLED for (int vertex = 0; vertex < QUADRATURE_POINTS; vertex++) values += quadrature.factors[vertex] * ao_value(table, head, quadrature.points[vertex]);
    sum += weight * values;
  }
  const double *cusps = walker.reals + own.cusps;
  FOR_THREADS(item, cusps[0] > 0 ? orbitals * QUADRATURE_POINTS : 0) {
    const Point point = quadrature.points[item / orbitals];
    double change[1];
    cusp_change(cusps, orbitals, item % orbitals, point.x, point.y, point.z, change);
    sum += quadrature.factors[item / orbitals] * effective[item % orbitals] * change[0];
  }
  return sum;
}

BLOCK_FUNCTION void orient(const Walker &walker, const Job &job, int electron, Rotation &rotation) {
  const double *given = (const double *)job.input;
  double parts[4];
  draw_normals(walker, job, 1ul << ROTATION_DRAW_BIT | first_draw(walker.model, job.earlier, electron), parts);
  if (THREAD == 0)
    rotation = given ? Rotation{load_point(given), load_point(given + 3), load_point(given + 6)}
                     : of_quaternion(parts[0], parts[1], parts[2], parts[3]);
  __syncthreads();
}

// This thread's part of an electron's non-local energy. `present` comes first, and gives `old_jastrow`.
BLOCK_FUNCTION double non_local_energy(const Walker &walker, const Job &job, int electron, double old_jastrow,
                                       Quadrature &quadrature) {
  double energy = 0;
  bool is_oriented = false;
  ROLLED for (int nucleus = 0; nucleus < walker.model.nuclei; nucleus++) {
    const Point offset = position(walker, electron) - centre(walker, nucleus);
    const double cutoff = walker.reals[walker.model.ecp_cutoffs + 2 * nucleus + 1];
    if (!(dot(offset, offset) < cutoff * cutoff)) continue;
    if (!is_oriented) orient(walker, job, electron, quadrature.rotation), is_oriented = true;
    const double r = sqrt(dot(offset, offset));
    if (THREAD < QUADRATURE_POINTS) {
      const Point outwards = direction(quadrature.rotation, THREAD);
      quadrature.points[THREAD] = centre(walker, nucleus) + r * outwards;
      quadrature.factors[THREAD] =
          potential(walker, nucleus, false, r, r > 0 ? dot(outwards, offset) / r : 0) / QUADRATURE_POINTS;
    }
    __syncthreads();
    ROLLED for (int first = 0; first < QUADRATURE_POINTS && walker.model.has_jastrow; first += POINTS_TOGETHER) {
      double sums[POINTS_TOGETHER] = {0};
      add_jastrow<1, POINTS_TOGETHER>(walker, electron, quadrature.points + first, false, sums);
      block_sum(walker, sums);
      UNROLLED for (int point = 0; point < POINTS_TOGETHER; point++)
        if (THREAD == 0) quadrature.exponents[first + point] = sums[point];
    }
    __syncthreads();
    if (THREAD < QUADRATURE_POINTS && walker.model.has_jastrow)
      quadrature.factors[THREAD] *= exp(quadrature.exponents[THREAD] - old_jastrow);
    __syncthreads();
    energy += integrate(walker, electron, quadrature, centre(walker, nucleus), r);
    __syncthreads();
  }
  return energy;
}

// Writes an electron's parts, in the order of a walker's energies. It leaves out the total and the nuclei's repulsion.
BLOCK_FUNCTION void electron_energy(const Walker &walker, const Job &job, int electron, const Present &now,
                                    Quadrature &quadrature, double *parts) {
  const Model &model = walker.model;
  if (THREAD == 0) parts[ENERGY_KINETIC] = -(now.laplacian + dot(now.gradient, now.gradient)) / 2;
  double sums[4] = {non_local_energy(walker, job, electron, now.jastrow, quadrature), 0, 0, 0};
  const Point point = position(walker, electron);
  FOR_THREADS(other, electron) sums[1] += rsqrt(dot(point - position(walker, other), point - position(walker, other)));
  FOR_THREADS(nucleus, model.nuclei) {
    const Point offset = point - centre(walker, nucleus);
    const double r = sqrt(dot(offset, offset)), charge = walker.reals[model.charges + nucleus],
                 *cutoffs = walker.reals + model.ecp_cutoffs + 2 * nucleus;
    if (charge != 0) sums[2] -= charge / r;
    if (r < cutoffs[0] || r < cutoffs[1]) sums[3] += potential(walker, nucleus, true, r, 0);
  }
  block_sum(walker, sums);
  if (THREAD == 0)
    parts[ENERGY_NON_LOCAL] = sums[0], parts[ENERGY_EE] = sums[1], parts[ENERGY_EN] = sums[2],
    parts[ENERGY_LOCAL] = sums[3];
}
