# shellcheck shell=bash disable=SC2154
# Reads TREXIO files in programs that have their own TREXIO or HDF5: Debian's and conda-forge's, in both orders.

# shellcheck source=tests/link/application.sh
source "$checkout/tests/link/application.sh"

# library_of MAKER NAME: prints the path of libtrexio or libhdf5, from debian or conda.
library_of() {
  local trexio
  if [[ $1 == conda ]]; then
    trexio=$("$checkout/scripts/need" conda-trexio)/lib/libtrexio.so || exit
  else
    "$checkout/scripts/need" apt libtrexio-dev || exit
    trexio=$(gcc -print-file-name=libtrexio.so)
  fi
  case $2 in
    trexio) realpath "$trexio" ;;
    hdf5) ldd "$trexio" | awk '$1 ~ /^libhdf5(_serial)?\.so/ { print $3 }' ;;
  esac
}

# hdf5_user [LIBRARY]: makes ./user, linked with the library, and the files that it reads.
hdf5_user() {
  local linked=()
  (($# == 0)) || linked=("-Wl,--no-as-needed" "$1" "-Wl,--allow-shlib-undefined,-rpath,${1%/*}")
  link_with shared user "$(compile hdf5_user.c)" "${linked[@]}"
  cp "$checkout/c-tests/data/h2o_ccpvdz.h5" water.h5
  head -c 5000 water.h5 >cut.h5
}

# quietly ACTION...: the program succeeds, and nothing else prints, even at exit.
quietly() {
  prints "done" on cpu ./user "$@"
  same "$(<output)" "done"
}

# linked_with MAKER NAME: FERRY_TREXIO names no library, so the program's own must serve.
linked_with() {
  local own
  own=$(library_of "$1" "$2")
  hdf5_user "$own"
  FERRY_TREXIO=/nowhere quietly handler use read=water.h5 refuse=cut.h5 provoke use copies=1
  FERRY_TREXIO=/nowhere quietly old_handler refuse=cut.h5 read=water.h5 provoke
}

# opened_around MAKER OTHER_MAKER NAME: the program opens its library before ferry's first read, or after it.
opened_around() {
  local own scope FERRY_TREXIO openssl=()
  own=$(library_of "$1" "$3")
  FERRY_TREXIO=$(library_of "$2" trexio)
  export FERRY_TREXIO
  hdf5_user
  # A process has one OpenSSL, which both copies of HDF5 need. conda-forge's does not load with Debian's older one.
  [[ $1 != conda ]] || openssl=("local=${own%/*}/libssl.so.3")
  for scope in global local; do
    quietly "$scope=$own" handler read=water.h5 refuse=cut.h5 provoke use copies=1
    quietly "${openssl[@]}" read=water.h5 "$scope=$own" copies=2 handler use read=water.h5 refuse=cut.h5 provoke use
  done
}

with_no_library_of_its_own() {
  library_of debian trexio
  hdf5_user
  quietly refuse=cut.h5 read=water.h5 copies=1
  FERRY_TREXIO=/nowhere refuses "FERRY_TREXIO does not load" on cpu ./user read=water.h5
  FERRY_TREXIO=/nowhere quietly "read=$checkout/c-tests/data/h2o_ccpvdz.dir" copies=0
}

in_a_german_locale() {
  library_of debian trexio
  "$checkout/scripts/need" apt locales
  localedef -i de_DE -f ISO-8859-1 ./de_DE
  hdf5_user
  cp -r "$checkout/c-tests/data/h2o_ccpvdz.dir" points
  # TREXIO writes decimal commas in such a locale.
  cp -r points commas
  sed -i -E 's/([0-9])\.([0-9]+e)/\1,\2/' commas/*.txt
  LOCPATH=$PWD LC_ALL=de_DE ./user locale read=points read=commas read=water.h5
}

for name in trexio hdf5; do
  check "a program linked with Debian's $name" linked_with debian "$name"
  check "a program linked with conda-forge's $name" linked_with conda "$name"
  check "Debian's $name opened beside conda-forge's TREXIO" opened_around debian conda "$name"
  check "conda-forge's $name opened beside Debian's TREXIO" opened_around conda debian "$name"
done
check "a program with no HDF5" with_no_library_of_its_own
check "a program in a German locale" in_a_german_locale
