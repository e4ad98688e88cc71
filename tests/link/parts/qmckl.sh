# shellcheck shell=bash disable=SC2154
# Tests the installed library with QMCkl's interface, and each way in which QMCkl's clients look for it.

qmckl_dir=$prefix/lib/ferry-qmckl
client=$sources/qmckl_client.c
water=$checkout/c-tests/data/h2o_ccpvdz.dir

qmckl_declared() { cat "$qmckl_dir"/include/qmckl{,_gpu}.h | grep -oP '^\w[^(]*\K\bqmckl_\w+(?=\()' | sort; }

# The 164 names that CHAMP, QMC=Chem, TurboRVB, Quantum Package, qmckl_bench and qmckl_minicode call.
names_that_clients_call() {
  local name
  for name in context_{create,destroy,touch} check last_error string_of_error {set,get}_numprec_precision \
    get_numprec_epsilon trexio_read set_nucleus_{num,charge,coord} get_nucleus_{num,coord} set_point \
    set_electron_{num,coord} get_ao_basis_ao_{value,vgl}{,_inplace} get_mo_basis_mo_{num,{value,vgl}{,_inplace}} \
    set_mo_basis_{coefficient,r_cusp} mo_basis_select_mo set_jastrow_champ_spin_independent \
    get_jastrow_champ_{factor_{ee,en,een}{,_gl}{,_pderiv},value,gl,een_rescaled_{e,n}} set_single_point \
    get_jastrow_champ_single_{{ee,en,een}{,_gl,_pderiv},een_g,accept} dgemm adjugate \
    get_forces_{jastrow_{{en,een}{,_g,_l},single_{en,een}},mo_{value_inplace,g,g_inplace,l}} \
    {context_{create,destroy,touch},trexio_read,{set,get}_point,set_electron_coord,get_nucleus_{num,charge}}_device \
    {malloc,free}_{device,host} memcpy_{H2D,D2H} set_nucleus_{num,charge,coord}_device get_jastrow_{value,gl}_device \
    {get_ao_basis_ao_{num,value,vgl,vgl_inplace},get_mo_basis_mo_{num,value_inplace,vgl,vgl_inplace}}_device \
    mo_basis_select_mo_device; do
    echo "qmckl_$name"
  done
  for name in type {shell,prim,ao}_num nucleus_{index,shell_num} shell_{ang_mom,prim_num,prim_index,factor} exponent \
    coefficient {prim,ao}_factor; do
    printf 'qmckl_%s\n' "set_ao_basis_$name"{,_device} "get_ao_basis_$name"
  done
  for name in {a,b,c}ord_num {a,b,c}_vector type_nucl_{num,vector} rescale_factor_{ee,en}; do
    printf 'qmckl_%s\n' "set_jastrow_champ_$name" "set_jastrow_${name}_device"
  done
}

qmckl_exports() {
  contains "$(readelf --dynamic "$qmckl_dir/libqmckl_gpu.so")" "soname: [libqmckl.so.1]"
  diff <(qmckl_declared) <(exports_of "$qmckl_dir/libqmckl.so.1")
  diff <(qmckl_declared) <(nm --extern-only --defined-only "$qmckl_dir/libqmckl.a" |
    awk 'NF == 3 && $3 !~ /^ferry_/ { print $3 }' | sort)
  same "$(names_that_clients_call | sort -u | wc -l)" 164
  same "$(names_that_clients_call | sort | comm -23 - <(qmckl_declared))" ""
}

the_suite_calls_every_export() {
  gcc -std=c99 -I"$prefix/include" -I"$qmckl_dir/include" -c "$checkout"/c-tests/test_qmckl_*.c
  same "$(nm --undefined-only ./*.o | awk '{ print $2 }' | sort -u | comm -13 - <(qmckl_declared))" ""
}

a_real_qmckl_is_not_hidden() {
  same "$(find "$prefix" -path "$qmckl_dir" -prune -o -name '*qmckl*' -printf '%P\n')" lib/pkgconfig/ferry-qmckl.pc
}

qmckl_headers_stand_alone() {
  needs g++ gfortran flang-new-19
  local compiler
  printf '#include <qmckl_gpu.h>\n#include <qmckl.h>\n' >both.c
  gcc -std=c99 -Wall -Wextra -Wpedantic -Werror -I"$qmckl_dir/include" -c both.c
  g++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -I"$qmckl_dir/include" -x c++ -c both.c
  for compiler in "gfortran -std=f2008 -Wall" flang-new-19; do
    $compiler -Werror -c "$qmckl_dir"/include/{qmckl_f.F90,qmckl_gpu_f.f90}
    rm ./*.mod
  done
}

# qmckl_by_pkg_config NAME FOLDER
qmckl_by_pkg_config() {
  needs pkg-config
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$2 pkg-config --cflags --libs "$1")
  gcc "$client" "${flags[@]}" -o client
  LD_LIBRARY_PATH=$qmckl_dir:$prefix/lib prints "25 AOs" on cpu ./client "$water"
}

# Clients' own CMake modules search in this way.
qmckl_by_its_folder() {
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(client LANGUAGES C)
find_path(headers NAMES qmckl_gpu_f.F90 HINTS \$ENV{QMCKL_DIR} PATH_SUFFIXES include REQUIRED)
find_library(library NAMES qmckl_gpu HINTS \$ENV{QMCKL_DIR} PATH_SUFFIXES lib64 lib REQUIRED)
add_executable(client "$client")
target_include_directories(client PRIVATE \${headers})
target_link_libraries(client PRIVATE \${library})
END
  QMCKL_DIR=$qmckl_dir cmake_build .
  FERRY_QMCKL_DEVICE=gpu prints "25 AOs" on w6800 build/client "$water"
  FERRY_QMCKL_DEVICE=gpu refuses "not a GPU" on cpu build/client "$water"
}

qmckl_archive_alone() {
  gcc -I"$qmckl_dir/include" "$client" "$qmckl_dir/lib/libqmckl.a" -lm -ldl -lpthread -o client
  lacks "$(needed_by client)" libferry
  prints "25 AOs" on cpu ./client "$water"
}

# relinked_at_run_time SONAME: the program is linked against an empty library of that name.
relinked_at_run_time() {
  qmckl_declared | sed 's/.*/void &(void) {}/' >other.c
  gcc -shared -fPIC -Wl,-soname,"$1" other.c -o "$1"
  gcc -I"$qmckl_dir/include" "$client" "./$1" -Wl,--enable-new-dtags,-rpath,"$PWD" -o client
  LD_LIBRARY_PATH=$qmckl_dir prints "25 AOs" on cpu ./client "$water"
}

check "it exports what its headers declare, and all that clients call" qmckl_exports
check "the suite calls every export" the_suite_calls_every_export
check "nothing else in the prefix has QMCkl's name" a_real_qmckl_is_not_hidden
check "its headers and modules compile alone" qmckl_headers_stand_alone
check "pkg-config finds ferry-qmckl" qmckl_by_pkg_config ferry-qmckl "$prefix/lib/pkgconfig"
check "pkg-config finds it as qmckl" qmckl_by_pkg_config qmckl "$qmckl_dir/lib/pkgconfig"
check "a client finds it through QMCKL_DIR" qmckl_by_its_folder
check "its archive needs no other" qmckl_archive_alone
check "a program for QMCkl runs on it" relinked_at_run_time libqmckl.so.1
check "a program for qmckl_gpu runs on it" relinked_at_run_time libqmckl_gpu.so.0
