! ferry for Fortran: every call and constant of ferry.h, on ordinary arrays. MIT or Apache-2.0.
! ferry.h documents each call, and docs/fortran.md says how it looks from here.
! Generated from ferry's src/capi/declarations.rs and tests/bindings/templates: edit those.

! The library reads the descriptors of gfortran and LLVM flang. Any other compiler also needs ferry_descriptor.c.
#if (defined(__GFORTRAN__) || defined(__flang__)) && !defined(FERRY_PORTABLE_DESCRIPTORS)
#define ARRAY_FORM(call) bind(C, name='ferry_fortran_'//call)
#else
#define ARRAY_FORM(call) bind(C, name='ferry_portable_'//call)
#endif

module ferry
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: ferry_check
  public :: ferry_last_error
  public :: ferry_last_status
  public :: ferry_status_name
  public :: ferry_version
  public :: ferry_runtime_id
  public :: ferry_get_num_devices
  public :: ferry_get_initial_device
  public :: ferry_get_default_device
  public :: ferry_set_default_device
  public :: ferry_get_device_info
  public :: ferry_check_backend
  public :: ferry_get_uid_from_device
  public :: ferry_get_device_from_uid
  public :: ferry_set_num_threads
  public :: ferry_get_num_threads
  public :: ferry_target_alloc
  public :: ferry_target_alloc_managed
  public :: ferry_target_alloc_pinned
  public :: ferry_target_free
  public :: ferry_target_is_present_ptr
  public :: ferry_target_is_accessible_ptr
  public :: ferry_target_memcpy
  public :: ferry_target_memcpy_async
  public :: ferry_target_memcpy_rect
  public :: ferry_target_memcpy_rect_async
  public :: ferry_target_memset
  public :: ferry_target_memset_async
  public :: ferry_target_associate_ptr_ptr
  public :: ferry_target_disassociate_ptr_ptr
  public :: ferry_get_mapped_ptr_ptr
  public :: ferry_target_register
  public :: ferry_target_unregister
  public :: ferry_target_prefetch_ptr
  public :: ferry_get_memory_info
  public :: ferry_pool_trim
  public :: ferry_map_enter_ptr
  public :: ferry_map_exit_ptr
  public :: ferry_get_map_count_ptr
  public :: ferry_update_to_ptr
  public :: ferry_update_from_ptr
  public :: ferry_update_strided_to
  public :: ferry_update_strided_from
  public :: ferry_stream_create
  public :: ferry_stream_from_native
  public :: ferry_stream_get_native
  public :: ferry_stream_get_device
  public :: ferry_stream_destroy
  public :: ferry_stream_wait
  public :: ferry_stream_query
  public :: ferry_stream_wait_event
  public :: ferry_device_wait
  public :: ferry_event_create
  public :: ferry_event_destroy
  public :: ferry_event_record
  public :: ferry_event_wait
  public :: ferry_event_query
  public :: ferry_event_elapsed
  public :: ferry_basis_create
  public :: ferry_basis_read_trexio
  public :: ferry_basis_destroy
  public :: ferry_basis_get_info
  public :: ferry_basis_get_nuclei
  public :: ferry_basis_get_atomic_numbers
  public :: ferry_basis_set_mo
  public :: ferry_basis_get_mo
  public :: ferry_basis_select_mo
  public :: ferry_basis_get_occupations
  public :: ferry_ao_value_ptr
  public :: ferry_ao_vgl_ptr
  public :: ferry_mo_value_ptr
  public :: ferry_mo_vgl_ptr
  public :: ferry_kernel_create
  public :: ferry_kernel_create_from_file
  public :: ferry_kernel_create_from_memory
  public :: ferry_kernel_destroy
  public :: ferry_parallel_for_args
  public :: ferry_arg_ptr
  public :: ferry_arg_array
  public :: ferry_arg_f64
  public :: ferry_arg_f32
  public :: ferry_arg_i64
  public :: ferry_arg_i32
  public :: ferry_set_profiling
  public :: ferry_get_counters
  public :: ferry_get_kernel_counter
  public :: ferry_map_enter
  public :: ferry_map_exit
  public :: ferry_get_map_count
  public :: ferry_update_to
  public :: ferry_update_from
  public :: ferry_target_is_present
  public :: ferry_target_is_accessible
  public :: ferry_get_mapped_ptr
  public :: ferry_target_associate_ptr
  public :: ferry_target_disassociate_ptr
  public :: ferry_target_prefetch
  public :: ferry_copy_to_device
  public :: ferry_copy_from_device
  public :: ferry_ao_value
  public :: ferry_ao_vgl
  public :: ferry_mo_value
  public :: ferry_mo_vgl
  public :: ferry_parallel_for
  public :: ferry_refuse
  public :: ferry_basis_set_precision
  public :: ferry_basis_set_tolerance
  public :: ferry_philox
  public :: ferry_uniform
  public :: ferry_normal
  public :: ferry_fill_ptr
  public :: ferry_prefix_sum_ptr
  public :: ferry_sort_by_key_ptr
  public :: ferry_fill
  public :: ferry_prefix_sum
  public :: ferry_sort_by_key
  public :: ferry_kernel_create_with_options
  public :: ferry_kernel_create_from_file_with_options
  public :: ferry_arg_struct
  public :: ferry_arg_struct_array
  public :: ferry_basis_get_spins
  public :: ferry_basis_get_energies
  public :: ferry_basis_get_determinants
  public :: ferry_basis_get_ecp
  public :: ferry_basis_get_ecp_terms
  public :: ferry_basis_get_overlap
  public :: ferry_basis_check_orthonormality
  public :: ferry_attach_ptr
  public :: ferry_detach_ptr
  public :: ferry_get_attach_count_ptr
  public :: ferry_map_enter_all_ptr
  public :: ferry_map_exit_all_ptr
  public :: ferry_attach
  public :: ferry_detach
  public :: ferry_get_attach_count
  public :: ferry_map_enter_all
  public :: ferry_map_exit_all
  public :: ferry_wavefunction_read_trexio
  public :: ferry_wavefunction_create
  public :: ferry_wavefunction_destroy
  public :: ferry_wavefunction_get_info
  public :: ferry_wavefunction_set_jastrow
  public :: ferry_wavefunction_set_orbitals
  public :: ferry_wavefunction_set_determinants
  public :: ferry_wavefunction_set_ecp
  public :: ferry_wavefunction_set_ecp_tolerance
  public :: ferry_wavefunction_set_cusp
  public :: ferry_wavefunction_set_precision
  public :: ferry_wavefunction_set_tolerance
  public :: ferry_basis_set_cusp
  public :: ferry_walkers_create
  public :: ferry_walkers_create_part
  public :: ferry_walkers_destroy
  public :: ferry_walkers_set_coord_ptr
  public :: ferry_walkers_set_coord
  public :: ferry_walkers_get_coord_ptr
  public :: ferry_walkers_get_coord
  public :: ferry_walkers_log_psi_ptr
  public :: ferry_walkers_log_psi
  public :: ferry_walkers_gl_ptr
  public :: ferry_walkers_gl
  public :: ferry_walkers_gradient_ptr
  public :: ferry_walkers_gradient
  public :: ferry_walkers_propose_ptr
  public :: ferry_walkers_propose
  public :: ferry_walkers_accept_ptr
  public :: ferry_walkers_accept
  public :: ferry_walkers_local_energy_ptr
  public :: ferry_walkers_local_energy
  public :: ferry_walkers_sweep
  public :: ferry_walkers_copy_ptr
  public :: ferry_walkers_copy
  public :: ferry_walkers_get_accepted_ptr
  public :: ferry_walkers_get_accepted
  public :: ferry_walkers_jastrow_ptr
  public :: ferry_walkers_jastrow
  public :: ferry_walkers_jastrow_gl_ptr
  public :: ferry_walkers_jastrow_gl
  public :: ferry_walkers_jastrow_change_ptr
  public :: ferry_walkers_jastrow_change
  public :: ferry_basis_create_general
  public :: ferry_basis_get_reals
  public :: ferry_basis_get_integers

  !> The kind of every handle: streams, events, bases and kernels.
  integer, parameter, public :: ferry_handle = c_int64_t

  integer, parameter :: i4 = c_int32_t, i8 = c_int64_t
  !> What an argument becomes if it should be an integer and is not. No call accepts this number.
  integer(i8), parameter :: not_integer = -huge(0_i8)
  !> Marks the elements of a temporary array that the library has not written.
  integer(i4), parameter :: not_written = -huge(0_i4)

  integer(i8), parameter, public :: FERRY_SYNC = 0_i8
  integer, parameter, public :: FERRY_HOST = -1
  integer, parameter, public :: FERRY_MAX_RANK = 32
  integer, parameter, public :: FERRY_MAX_ANG_MOM = 10
  integer, parameter, public :: FERRY_MAX_ARGS = 32
  integer, parameter, public :: FERRY_PRECISION_DOUBLE = 64
  integer, parameter, public :: FERRY_PRECISION_SINGLE = 32
  integer, parameter, public :: FERRY_MAP_ALLOC = 0
  integer, parameter, public :: FERRY_MAP_TO = 1
  integer, parameter, public :: FERRY_MAP_FROM = 2
  integer, parameter, public :: FERRY_MAP_TOFROM = 3
  integer, parameter, public :: FERRY_MAP_RELEASE = 4
  integer, parameter, public :: FERRY_MAP_DELETE = 8
  integer, parameter, public :: FERRY_MAP_ALWAYS = 16
  integer, parameter, public :: FERRY_MAP_PRESENT = 32
  integer, parameter, public :: FERRY_KIND_VALUE = 1
  integer, parameter, public :: FERRY_KIND_POINTER = 2
  integer, parameter, public :: FERRY_KIND_STRUCT = 3
  integer, parameter, public :: FERRY_KIND_STRUCT_ARRAY = 4
  integer, parameter, public :: FERRY_TYPE_UNKNOWN = 0
  integer, parameter, public :: FERRY_TYPE_I8 = 1
  integer, parameter, public :: FERRY_TYPE_I16 = 2
  integer, parameter, public :: FERRY_TYPE_I32 = 3
  integer, parameter, public :: FERRY_TYPE_I64 = 4
  integer, parameter, public :: FERRY_TYPE_F32 = 5
  integer, parameter, public :: FERRY_TYPE_F64 = 6
  integer, parameter, public :: FERRY_TYPE_U32 = 19
  integer, parameter, public :: FERRY_TYPE_U64 = 20
  integer, parameter, public :: FERRY_INCLUSIVE = 0
  integer, parameter, public :: FERRY_EXCLUSIVE = 1
  integer, parameter, public :: FERRY_JASTROW_EE = 1
  integer, parameter, public :: FERRY_JASTROW_EN = 2
  integer, parameter, public :: FERRY_JASTROW_EEN = 4
  integer, parameter, public :: FERRY_JASTROW_ALL = 7
  integer, parameter, public :: FERRY_JASTROW_EXP = 8
  integer, parameter, public :: FERRY_SUCCESS = 0
  integer, parameter, public :: FERRY_ERROR_INVALID_ARGUMENT = -100
  integer, parameter, public :: FERRY_ERROR_INVALID_DEVICE = -101
  integer, parameter, public :: FERRY_ERROR_INVALID_HANDLE = -102
  integer, parameter, public :: FERRY_ERROR_INVALID_POINTER = -103
  integer, parameter, public :: FERRY_ERROR_OUT_OF_RANGE = -104
  integer, parameter, public :: FERRY_ERROR_OUT_OF_MEMORY = -105
  integer, parameter, public :: FERRY_ERROR_BACKEND_UNAVAILABLE = -106
  integer, parameter, public :: FERRY_ERROR_DRIVER = -107
  integer, parameter, public :: FERRY_ERROR_DEVICE_FAULT = -108
  integer, parameter, public :: FERRY_ERROR_FORKED = -109
  integer, parameter, public :: FERRY_ERROR_VERSION = -110
  integer, parameter, public :: FERRY_ERROR_INTERNAL = -111
  integer, parameter, public :: FERRY_ERROR_UNSUPPORTED = -112
  integer, parameter, public :: FERRY_ERROR_ENVIRONMENT = -113
  integer, parameter, public :: FERRY_ERROR_NOT_PRESENT = -114
  integer, parameter, public :: FERRY_ERROR_OVERLAP = -115
  integer, parameter, public :: FERRY_ERROR_READ_ONLY = -116
  integer, parameter, public :: FERRY_ERROR_NOT_CONTIGUOUS = -117
  integer, parameter, public :: FERRY_ERROR_COMPILE = -118
  integer, parameter, public :: FERRY_ERROR_NOT_INSTALLED = -119
  integer, parameter, public :: FERRY_ERROR_FILE = -120
  integer, parameter, public :: FERRY_ERROR_LIMIT = -121
  integer, parameter, public :: FERRY_ERROR_CORRUPTION = -122
  integer, parameter, public :: FERRY_ERROR_WRONG_TARGET = -123

  ! These types have the layout of C's structs. Those that hold strings or logicals are `sequence` types.

  type, bind(C), public :: ferry_arg
    integer(i4) :: kind
    integer(i4) :: type
    integer(i8) :: bytes
    integer(i8) :: bits
  end type

  type, bind(C), public :: ferry_map_item
    type(c_ptr) :: host
    integer(c_size_t) :: bytes
    integer(i4) :: flags
  end type

  type, public :: ferry_device_info
    sequence
    integer(c_size_t) :: struct_size = 0
    character(256) :: name = ''
    character(16) :: backend = ''
    character(64) :: architecture = ''
    character(16) :: driver = ''
    integer(i8) :: memory = 0
    integer(i4) :: compute_units = 0
    integer(i4) :: wave_size = 0
    logical(4) :: is_gpu = .false.
    logical(4) :: managed_memory = .false.
    logical(4) :: concurrent_managed = .false.
    logical(4) :: pageable_access = .false.
  end type

  type, bind(C), public :: ferry_memory_info
    integer(c_size_t) :: struct_size
    integer(i8) :: total
    integer(i8) :: free
    integer(i8) :: in_use
    integer(i8) :: pooled
    integer(i8) :: peak
    integer(i8) :: allocation_num
    integer(i8) :: map_num
  end type

  type, bind(C), private :: ferry_basis_desc
    integer(c_size_t) :: struct_size
    integer(i8) :: nucleus_num
    integer(i8) :: shell_num
    integer(i8) :: prim_num
    integer(i8) :: ao_num
    integer(i4) :: spherical
    integer(i4) :: index_base
    type(c_ptr) :: nucleus_coord
    type(c_ptr) :: shell_nucleus
    type(c_ptr) :: shell_ang_mom
    type(c_ptr) :: shell_factor
    type(c_ptr) :: prim_shell
    type(c_ptr) :: exponent
    type(c_ptr) :: coefficient
    type(c_ptr) :: prim_factor
    type(c_ptr) :: ao_factor
    real(c_double) :: tolerance
  end type

  type, public :: ferry_basis_info
    sequence
    integer(c_size_t) :: struct_size = 0
    integer(i8) :: nucleus_num = 0
    integer(i8) :: shell_num = 0
    integer(i8) :: prim_num = 0
    integer(i8) :: ao_num = 0
    integer(i8) :: mo_num = 0
    integer(i8) :: electron_up_num = -1
    integer(i8) :: electron_dn_num = -1
    logical(4) :: spherical = .false.
    integer(i4) :: max_ang_mom = 0
    integer(i4) :: device = 0
    logical(4) :: has_occupations = .false.
    logical(4) :: has_energies = .false.
    logical(4) :: unrestricted = .false.
    integer(i8) :: determinant_num = 0
    integer(i8) :: ecp_num = 0
    integer(i8) :: state = 0
  end type

  type, bind(C), public :: ferry_ecp_term
    real(c_double) :: coefficient
    real(c_double) :: exponent
    integer(i4) :: power
    integer(i4) :: ang_mom
    integer(i8) :: nucleus
  end type

  type, public :: ferry_orthonormality
    sequence
    integer(c_size_t) :: struct_size = 0
    real(c_double) :: deviation_up = 0
    real(c_double) :: deviation_dn = 0
    character(1024) :: cause = ''
  end type

  type, bind(C), public :: ferry_counter
    integer(i8) :: calls
    integer(i8) :: bytes
    real(c_double) :: seconds
  end type

  type, bind(C), public :: ferry_counters
    integer(c_size_t) :: struct_size
    type(ferry_counter) :: to_device
    type(ferry_counter) :: from_device
    type(ferry_counter) :: between_devices
    type(ferry_counter) :: on_host
    type(ferry_counter) :: memsets
    type(ferry_counter) :: kernels
    integer(i8) :: peak_bytes
    integer(i8) :: repeated_bytes
  end type

  type, bind(C), private :: ferry_jastrow_desc
    integer(c_size_t) :: struct_size
    integer(i8) :: type_num
    integer(i8) :: aord
    integer(i8) :: bord
    integer(i8) :: cord
    integer(i4) :: spin_independent
    integer(i4) :: index_base
    type(c_ptr) :: nucleus_type
    real(c_double) :: kappa_ee
    type(c_ptr) :: kappa_en
    type(c_ptr) :: a
    type(c_ptr) :: b
    type(c_ptr) :: c
  end type

  type, public :: ferry_wavefunction_info
    sequence
    integer(c_size_t) :: struct_size = 0
    integer(i8) :: nucleus_num = 0
    integer(i8) :: electron_up_num = 0
    integer(i8) :: electron_dn_num = 0
    integer(i8) :: determinant_num = 0
    integer(i8) :: ecp_num = 0
    integer(i8) :: walker_bytes = 0
    logical(4) :: has_jastrow = .false.
    integer(i4) :: device = 0
  end type

  ! Every interface is written in full. Through `procedure(iface)`, gfortran passes no descriptor, and
  ! gfortran 12 forgets `value` at the second call.

  ! The calls on arrays go straight to the library, because a wrapper would be handed copies of some sections.
  ! An array has `target` and no intent. Otherwise optimisers keep stale values of it.
  interface
    integer(c_int) function ferry_map_enter(array, flags, device, count) ARRAY_FORM('map_enter')
      import
      type(*), target :: array(..)
      type(*), intent(in) :: flags(..)
      type(*), intent(in), optional :: device(..), count(..)
    end function
    integer(c_int) function ferry_map_exit(array, flags, device, count) ARRAY_FORM('map_exit')
      import
      type(*), target :: array(..)
      type(*), intent(in) :: flags(..)
      type(*), intent(in), optional :: device(..), count(..)
    end function
    integer(i8) function ferry_get_map_count(array, device) ARRAY_FORM('get_map_count')
      import
      type(*), target :: array(..)
      type(*), intent(in), optional :: device(..)
    end function
    integer(c_int) function ferry_update_to(array, device, stream, flags, count) ARRAY_FORM('update_to')
      import
      type(*), target :: array(..)
      type(*), intent(in), optional :: device(..), stream(..), flags(..), count(..)
    end function
    integer(c_int) function ferry_update_from(array, device, stream, flags, count) ARRAY_FORM('update_from')
      import
      type(*), target :: array(..)
      type(*), intent(in), optional :: device(..), stream(..), flags(..), count(..)
    end function
    integer(c_int) function ferry_target_is_present(array, device) ARRAY_FORM('target_is_present')
      import
      type(*), target :: array(..)
      type(*), intent(in), optional :: device(..)
    end function
    integer(c_int) function ferry_target_is_accessible(array, device) ARRAY_FORM('target_is_accessible')
      import
      type(*), target :: array(..)
      type(*), intent(in), optional :: device(..)
    end function
    type(c_ptr) function ferry_get_mapped_ptr(array, device) ARRAY_FORM('get_mapped_ptr')
      import
      type(*), target :: array(..)
      type(*), intent(in), optional :: device(..)
    end function
    integer(c_int) function ferry_target_associate_ptr(array, device_ptr, device) &
        ARRAY_FORM('target_associate_ptr')
      import
      type(*), target :: array(..)
      type(c_ptr), value :: device_ptr
      type(*), intent(in), optional :: device(..)
    end function
    integer(c_int) function ferry_target_disassociate_ptr(array, device) &
        ARRAY_FORM('target_disassociate_ptr')
      import
      type(*), target :: array(..)
      type(*), intent(in), optional :: device(..)
    end function
    integer(c_int) function ferry_target_prefetch(array, device, stream) ARRAY_FORM('target_prefetch')
      import
      type(*), target :: array(..)
      type(*), intent(in), optional :: device(..), stream(..)
    end function
    integer(c_int) function ferry_copy_to_device(device_ptr, array, device, stream) &
        ARRAY_FORM('copy_to_device')
      import
      type(c_ptr), value :: device_ptr
      type(*), target :: array(..)
      type(*), intent(in), optional :: device(..), stream(..)
    end function
    integer(c_int) function ferry_copy_from_device(array, device_ptr, device, stream) &
        ARRAY_FORM('copy_from_device')
      import
      type(*), target :: array(..)
      type(c_ptr), value :: device_ptr
      type(*), intent(in), optional :: device(..), stream(..)
    end function
    integer(c_int) function ferry_ao_value(basis, transp, point_num, coord, out, stream) &
        ARRAY_FORM('ao_value')
      import
      integer(ferry_handle), value :: basis
      type(*), intent(in) :: transp(..), point_num(..)
      type(*), target :: coord(..), out(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_ao_vgl(basis, transp, point_num, coord, out, stream) ARRAY_FORM('ao_vgl')
      import
      integer(ferry_handle), value :: basis
      type(*), intent(in) :: transp(..), point_num(..)
      type(*), target :: coord(..), out(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_mo_value(basis, transp, point_num, coord, out, stream) &
        ARRAY_FORM('mo_value')
      import
      integer(ferry_handle), value :: basis
      type(*), intent(in) :: transp(..), point_num(..)
      type(*), target :: coord(..), out(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_mo_vgl(basis, transp, point_num, coord, out, stream) ARRAY_FORM('mo_vgl')
      import
      integer(ferry_handle), value :: basis
      type(*), intent(in) :: transp(..), point_num(..)
      type(*), target :: coord(..), out(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_parallel_for(kernel, extent, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, &
        a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, &
        a31, a32, device, stream) ARRAY_FORM('parallel_for')
      import
      integer(ferry_handle), value :: kernel
      type(*), intent(in) :: extent(..)
      type(*), target, optional :: a1(..), a2(..), a3(..), a4(..), a5(..), a6(..), a7(..), a8(..), a9(..), &
          a10(..), a11(..), a12(..), a13(..), a14(..), a15(..), a16(..), a17(..), a18(..), a19(..), &
          a20(..), a21(..), a22(..), a23(..), a24(..), a25(..), a26(..), a27(..), a28(..), a29(..), &
          a30(..), a31(..), a32(..)
      type(*), intent(in), optional :: device(..), stream(..)
    end function
    integer(c_int) function ferry_fill(array, value, device, stream, count) ARRAY_FORM('fill')
      import
      type(*), target :: array(..)
      type(*), intent(in) :: value(..)
      type(*), intent(in), optional :: device(..), stream(..), count(..)
    end function
    integer(c_int) function ferry_prefix_sum(sums, terms, mode, device, stream, count) &
        ARRAY_FORM('prefix_sum')
      import
      type(*), target :: sums(..), terms(..)
      type(*), intent(in) :: mode(..)
      type(*), intent(in), optional :: device(..), stream(..), count(..)
    end function
    integer(c_int) function ferry_sort_by_key(keys, values, key_bits, device, stream, count) &
        ARRAY_FORM('sort_by_key')
      import
      type(*), target :: keys(..)
      type(*), target, optional :: values(..)
      type(*), intent(in), optional :: key_bits(..), device(..), stream(..), count(..)
    end function
    integer(c_int) function ferry_attach(parent, component, device) ARRAY_FORM('attach')
      import
      type(*), target :: parent(..), component(..)
      type(*), intent(in), optional :: device(..)
    end function
    integer(c_int) function ferry_detach(parent, component, flags, device) ARRAY_FORM('detach')
      import
      type(*), target :: parent(..), component(..)
      type(*), intent(in), optional :: flags(..), device(..)
    end function
    integer(i8) function ferry_get_attach_count(parent, component, device) ARRAY_FORM('get_attach_count')
      import
      type(*), target :: parent(..), component(..)
      type(*), intent(in), optional :: device(..)
    end function
    integer(c_int) function ferry_map_enter_all(flags, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, &
        a13, a14, a15, a16, device) ARRAY_FORM('map_enter_all')
      import
      type(*), intent(in) :: flags(..)
      type(*), target, optional :: a1(..), a2(..), a3(..), a4(..), a5(..), a6(..), a7(..), a8(..), a9(..), &
          a10(..), a11(..), a12(..), a13(..), a14(..), a15(..), a16(..)
      type(*), intent(in), optional :: device(..)
    end function
    integer(c_int) function ferry_map_exit_all(flags, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, &
        a13, a14, a15, a16, device) ARRAY_FORM('map_exit_all')
      import
      type(*), intent(in) :: flags(..)
      type(*), target, optional :: a1(..), a2(..), a3(..), a4(..), a5(..), a6(..), a7(..), a8(..), a9(..), &
          a10(..), a11(..), a12(..), a13(..), a14(..), a15(..), a16(..)
      type(*), intent(in), optional :: device(..)
    end function
    integer(c_int) function ferry_walkers_set_coord(walkers, coord, stream) ARRAY_FORM('walkers_set_coord')
      import
      type(*), intent(in) :: walkers(..)
      type(*), target :: coord(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_get_coord(walkers, coord, stream) ARRAY_FORM('walkers_get_coord')
      import
      type(*), intent(in) :: walkers(..)
      type(*), target :: coord(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_log_psi(walkers, log_psi, sign, stream) &
        ARRAY_FORM('walkers_log_psi')
      import
      type(*), intent(in) :: walkers(..)
      type(*), target :: log_psi(..)
      type(*), target, optional :: sign(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_gl(walkers, gl, stream) ARRAY_FORM('walkers_gl')
      import
      type(*), intent(in) :: walkers(..)
      type(*), target :: gl(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_gradient(walkers, electron, gradient, stream) &
        ARRAY_FORM('walkers_gradient')
      import
      type(*), intent(in) :: walkers(..), electron(..)
      type(*), target :: gradient(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_propose(walkers, electron, coord, ratio, gradient, stream) &
        ARRAY_FORM('walkers_propose')
      import
      type(*), intent(in) :: walkers(..), electron(..)
      type(*), target :: coord(..), ratio(..)
      type(*), target, optional :: gradient(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_accept(walkers, mask, stream) ARRAY_FORM('walkers_accept')
      import
      type(*), intent(in) :: walkers(..)
      type(*), target :: mask(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_local_energy(walkers, rotation, energy, stream) &
        ARRAY_FORM('walkers_local_energy')
      import
      type(*), intent(in) :: walkers(..)
      type(*), target, optional :: rotation(..)
      type(*), target :: energy(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_copy(walkers, source, stream) ARRAY_FORM('walkers_copy')
      import
      type(*), intent(in) :: walkers(..)
      type(*), target :: source(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_get_accepted(walkers, accepted, stream) &
        ARRAY_FORM('walkers_get_accepted')
      import
      type(*), intent(in) :: walkers(..)
      type(*), target :: accepted(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_jastrow(walkers, parts, value, stream) &
        ARRAY_FORM('walkers_jastrow')
      import
      type(*), intent(in) :: walkers(..), parts(..)
      type(*), target :: value(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_jastrow_gl(walkers, parts, gl, stream) &
        ARRAY_FORM('walkers_jastrow_gl')
      import
      type(*), intent(in) :: walkers(..), parts(..)
      type(*), target :: gl(..)
      type(*), intent(in), optional :: stream(..)
    end function
    integer(c_int) function ferry_walkers_jastrow_change(walkers, parts, electron, coord, value, gradient, &
        gl, stream) ARRAY_FORM('walkers_jastrow_change')
      import
      type(*), intent(in) :: walkers(..), parts(..), electron(..)
      type(*), target :: coord(..)
      type(*), target, optional :: value(..), gradient(..), gl(..)
      type(*), intent(in), optional :: stream(..)
    end function
  end interface

  ! The calls that need no wrapper.
  interface
    integer(c_int) function ferry_last_status() bind(C, name='ferry_last_status')
      import
    end function
    integer(i8) function ferry_runtime_id() bind(C, name='ferry_runtime_id')
      import
    end function
    integer(c_int) function ferry_get_num_devices() bind(C, name='ferry_get_num_devices')
      import
    end function
    integer(c_int) function ferry_get_initial_device() bind(C, name='ferry_get_initial_device')
      import
    end function
    integer(c_int) function ferry_get_default_device() bind(C, name='ferry_get_default_device')
      import
    end function
    integer(c_int) function ferry_get_num_threads() bind(C, name='ferry_get_num_threads')
      import
    end function
    integer(c_int) function ferry_stream_get_native(stream, native) bind(C, name='ferry_stream_get_native')
      import
      integer(ferry_handle), value :: stream
      type(c_ptr), intent(inout) :: native
    end function
    integer(c_int) function ferry_stream_get_device(stream) bind(C, name='ferry_stream_get_device')
      import
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function ferry_stream_destroy(stream) bind(C, name='ferry_stream_destroy')
      import
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function ferry_stream_wait(stream) bind(C, name='ferry_stream_wait')
      import
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function ferry_stream_wait_event(stream, event) bind(C, name='ferry_stream_wait_event')
      import
      integer(ferry_handle), value :: stream, event
    end function
    integer(c_int) function ferry_event_create(event) bind(C, name='ferry_event_create')
      import
      integer(ferry_handle), intent(inout) :: event
    end function
    integer(c_int) function ferry_event_destroy(event) bind(C, name='ferry_event_destroy')
      import
      integer(ferry_handle), value :: event
    end function
    integer(c_int) function ferry_event_wait(event) bind(C, name='ferry_event_wait')
      import
      integer(ferry_handle), value :: event
    end function
    integer(c_int) function ferry_event_elapsed(start, end, seconds) bind(C, name='ferry_event_elapsed')
      import
      integer(ferry_handle), value :: start, end
      real(c_double), intent(inout) :: seconds
    end function
    integer(c_int) function ferry_basis_destroy(basis) bind(C, name='ferry_basis_destroy')
      import
      integer(ferry_handle), value :: basis
    end function
    integer(c_int) function ferry_kernel_destroy(kernel) bind(C, name='ferry_kernel_destroy')
      import
      integer(ferry_handle), value :: kernel
    end function
    integer(c_int) function ferry_wavefunction_destroy(psi) bind(C, name='ferry_wavefunction_destroy')
      import
      integer(ferry_handle), value :: psi
    end function
    integer(c_int) function ferry_wavefunction_set_orbitals(psi, basis) bind(C, &
        name='ferry_wavefunction_set_orbitals')
      import
      integer(ferry_handle), value :: psi, basis
    end function
    integer(c_int) function ferry_wavefunction_set_ecp_tolerance(psi, tolerance) bind(C, &
        name='ferry_wavefunction_set_ecp_tolerance')
      import
      integer(ferry_handle), value :: psi
      real(c_double), value :: tolerance
    end function
    integer(c_int) function ferry_wavefunction_set_tolerance(psi, tolerance) bind(C, &
        name='ferry_wavefunction_set_tolerance')
      import
      integer(ferry_handle), value :: psi
      real(c_double), value :: tolerance
    end function
    integer(c_int) function ferry_walkers_destroy(walkers) bind(C, name='ferry_walkers_destroy')
      import
      integer(ferry_handle), value :: walkers
    end function
  end interface

  ! The C calls behind the wrappers.
  interface
    pure integer(c_size_t) function c_strlen(text) bind(C, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    pure type(c_ptr) function c_last_error() bind(C, name='ferry_last_error')
      import
    end function
    pure real(c_double) function c_uniform(seed, item, draw) bind(C, name='ferry_uniform')
      import
      integer(i8), value :: seed, item, draw
    end function
    pure real(c_double) function c_normal(seed, item, draw) bind(C, name='ferry_normal')
      import
      integer(i8), value :: seed, item, draw
    end function
    type(c_ptr) function c_status_name(status) bind(C, name='ferry_status_name')
      import
      integer(c_int), value :: status
    end function
    type(c_ptr) function c_version() bind(C, name='ferry_version')
      import
    end function
    integer(c_int) function c_set_default_device(device) bind(C, name='ferry_set_default_device')
      import
      integer(c_int), value :: device
    end function
    integer(c_int) function c_get_device_info(device, info) bind(C, name='ferry_get_device_info')
      import
      integer(c_int), value :: device
      type(*) :: info
    end function
    integer(c_int) function c_check_backend(name) bind(C, name='ferry_check_backend')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
    type(c_ptr) function c_get_uid_from_device(device) bind(C, name='ferry_get_uid_from_device')
      import
      integer(c_int), value :: device
    end function
    integer(c_int) function c_get_device_from_uid(uid) bind(C, name='ferry_get_device_from_uid')
      import
      character(kind=c_char), intent(in) :: uid(*)
    end function
    integer(c_int) function c_set_num_threads(count) bind(C, name='ferry_set_num_threads')
      import
      integer(c_int), value :: count
    end function
    type(c_ptr) function c_target_alloc(bytes, device) bind(C, name='ferry_target_alloc')
      import
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
    end function
    type(c_ptr) function c_target_alloc_managed(bytes, device) bind(C, name='ferry_target_alloc_managed')
      import
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
    end function
    type(c_ptr) function c_target_alloc_pinned(bytes, device) bind(C, name='ferry_target_alloc_pinned')
      import
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
    end function
    integer(c_int) function c_target_free(ptr, device) bind(C, name='ferry_target_free')
      import
      type(c_ptr), value :: ptr
      integer(c_int), value :: device
    end function
    integer(c_int) function c_target_is_present(ptr, device) bind(C, name='ferry_target_is_present')
      import
      type(c_ptr), value :: ptr
      integer(c_int), value :: device
    end function
    integer(c_int) function c_target_is_accessible(ptr, bytes, device) bind(C, &
        name='ferry_target_is_accessible')
      import
      type(c_ptr), value :: ptr
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
    end function
    integer(c_int) function c_target_memcpy_async(dst, src, bytes, dst_offset, src_offset, dst_device, &
        src_device, stream) bind(C, name='ferry_target_memcpy_async')
      import
      type(c_ptr), value :: dst, src
      integer(c_size_t), value :: bytes, dst_offset, src_offset
      integer(c_int), value :: dst_device, src_device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_target_memcpy_rect_async(dst, src, element_size, num_dims, volume, &
        dst_offsets, src_offsets, dst_dimensions, src_dimensions, dst_device, src_device, stream) bind(C, &
        name='ferry_target_memcpy_rect_async')
      import
      type(c_ptr), value :: dst, src
      integer(c_size_t), value :: element_size
      integer(c_int), value :: num_dims
      integer(c_size_t), intent(in) :: volume(*), dst_offsets(*), src_offsets(*), dst_dimensions(*), &
          src_dimensions(*)
      integer(c_int), value :: dst_device, src_device
      integer(ferry_handle), value :: stream
    end function
    type(c_ptr) function c_target_memset_async(ptr, value, count, device, stream) bind(C, &
        name='ferry_target_memset_async')
      import
      type(c_ptr), value :: ptr
      integer(c_int), value :: value
      integer(c_size_t), value :: count
      integer(c_int), value :: device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_target_associate_ptr(host, device_ptr, bytes, device_offset, device) bind(C, &
        name='ferry_target_associate_ptr')
      import
      type(c_ptr), value :: host, device_ptr
      integer(c_size_t), value :: bytes, device_offset
      integer(c_int), value :: device
    end function
    integer(c_int) function c_target_disassociate_ptr(host, device) bind(C, &
        name='ferry_target_disassociate_ptr')
      import
      type(c_ptr), value :: host
      integer(c_int), value :: device
    end function
    type(c_ptr) function c_get_mapped_ptr(ptr, device) bind(C, name='ferry_get_mapped_ptr')
      import
      type(c_ptr), value :: ptr
      integer(c_int), value :: device
    end function
    integer(c_int) function c_target_register(ptr, bytes, device) bind(C, name='ferry_target_register')
      import
      type(c_ptr), value :: ptr
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
    end function
    integer(c_int) function c_target_unregister(ptr, device) bind(C, name='ferry_target_unregister')
      import
      type(c_ptr), value :: ptr
      integer(c_int), value :: device
    end function
    integer(c_int) function c_target_prefetch(ptr, bytes, device, stream) bind(C, &
        name='ferry_target_prefetch')
      import
      type(c_ptr), value :: ptr
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_get_memory_info(device, info) bind(C, name='ferry_get_memory_info')
      import
      integer(c_int), value :: device
      type(ferry_memory_info), intent(inout) :: info
    end function
    integer(c_int) function c_pool_trim(device) bind(C, name='ferry_pool_trim')
      import
      integer(c_int), value :: device
    end function
    integer(c_int) function c_map_enter(host, bytes, flags, device) bind(C, name='ferry_map_enter')
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(i4), value :: flags
      integer(c_int), value :: device
    end function
    integer(c_int) function c_map_exit(host, bytes, flags, device) bind(C, name='ferry_map_exit')
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(i4), value :: flags
      integer(c_int), value :: device
    end function
    integer(i8) function c_get_map_count(host, device) bind(C, name='ferry_get_map_count')
      import
      type(c_ptr), value :: host
      integer(c_int), value :: device
    end function
    integer(c_int) function c_update_to(host, bytes, device, stream) bind(C, name='ferry_update_to')
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_update_from(host, bytes, device, stream) bind(C, name='ferry_update_from')
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_update_strided_to(host, element_size, rank, extent, stride, flags, device, &
        stream) bind(C, name='ferry_update_strided_to')
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: element_size
      integer(c_int), value :: rank
      integer(i8), intent(in) :: extent(*), stride(*)
      integer(i4), value :: flags
      integer(c_int), value :: device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_update_strided_from(host, element_size, rank, extent, stride, flags, device, &
        stream) bind(C, name='ferry_update_strided_from')
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: element_size
      integer(c_int), value :: rank
      integer(i8), intent(in) :: extent(*), stride(*)
      integer(i4), value :: flags
      integer(c_int), value :: device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_stream_create(device, stream) bind(C, name='ferry_stream_create')
      import
      integer(c_int), value :: device
      integer(ferry_handle), intent(inout) :: stream
    end function
    integer(c_int) function c_stream_from_native(native, device, stream) bind(C, &
        name='ferry_stream_from_native')
      import
      type(c_ptr), value :: native
      integer(c_int), value :: device
      integer(ferry_handle), intent(inout) :: stream
    end function
    integer(c_int) function c_stream_query(stream, done) bind(C, name='ferry_stream_query')
      import
      integer(ferry_handle), value :: stream
      integer(c_int), intent(inout) :: done
    end function
    integer(c_int) function c_device_wait(device) bind(C, name='ferry_device_wait')
      import
      integer(c_int), value :: device
    end function
    integer(c_int) function c_event_record(event, stream) bind(C, name='ferry_event_record')
      import
      integer(ferry_handle), value :: event, stream
    end function
    integer(c_int) function c_event_query(event, done) bind(C, name='ferry_event_query')
      import
      integer(ferry_handle), value :: event
      integer(c_int), intent(inout) :: done
    end function
    integer(c_int) function c_basis_create(desc, device, basis) bind(C, name='ferry_basis_create')
      import
      type(ferry_basis_desc), intent(in) :: desc
      integer(c_int), value :: device
      integer(ferry_handle), intent(inout) :: basis
    end function
    integer(c_int) function c_basis_read_trexio(path, device, basis) bind(C, name='ferry_basis_read_trexio')
      import
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: device
      integer(ferry_handle), intent(inout) :: basis
    end function
    integer(c_int) function c_basis_get_info(basis, info) bind(C, name='ferry_basis_get_info')
      import
      integer(ferry_handle), value :: basis
      type(*) :: info
    end function
    integer(c_int) function c_basis_get_nuclei(basis, nucleus_num, coord, charge) bind(C, &
        name='ferry_basis_get_nuclei')
      import
      integer(ferry_handle), value :: basis
      integer(i8), value :: nucleus_num
      real(c_double), intent(inout), optional :: coord(*), charge(*)
    end function
    integer(c_int) function c_basis_get_atomic_numbers(basis, atomic_number, len) bind(C, &
        name='ferry_basis_get_atomic_numbers')
      import
      integer(ferry_handle), value :: basis
      type(*) :: atomic_number(*)
      integer(i8), value :: len
    end function
    integer(c_int) function c_basis_set_mo(basis, mo_num, coefficient) bind(C, name='ferry_basis_set_mo')
      import
      integer(ferry_handle), value :: basis
      integer(i8), value :: mo_num
      real(c_double), intent(in) :: coefficient(*)
    end function
    integer(c_int) function c_basis_get_mo(basis, coefficient, len) bind(C, name='ferry_basis_get_mo')
      import
      integer(ferry_handle), value :: basis
      type(*) :: coefficient(*)
      integer(i8), value :: len
    end function
    integer(c_int) function c_basis_select_mo(basis, mo_num, index, index_base) bind(C, &
        name='ferry_basis_select_mo')
      import
      integer(ferry_handle), value :: basis
      integer(i8), value :: mo_num
      integer(i8), intent(in) :: index(*)
      integer(c_int), value :: index_base
    end function
    integer(c_int) function c_basis_get_occupations(basis, occupation, len) bind(C, &
        name='ferry_basis_get_occupations')
      import
      integer(ferry_handle), value :: basis
      type(*) :: occupation(*)
      integer(i8), value :: len
    end function
    integer(c_int) function c_ao_value(basis, transp, point_num, coord, out, out_len, stream) bind(C, &
        name='ferry_ao_value')
      import
      integer(ferry_handle), value :: basis
      integer(c_signed_char), value :: transp
      integer(i8), value :: point_num
      type(c_ptr), value :: coord, out
      integer(i8), value :: out_len
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_ao_vgl(basis, transp, point_num, coord, out, out_len, stream) bind(C, &
        name='ferry_ao_vgl')
      import
      integer(ferry_handle), value :: basis
      integer(c_signed_char), value :: transp
      integer(i8), value :: point_num
      type(c_ptr), value :: coord, out
      integer(i8), value :: out_len
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_mo_value(basis, transp, point_num, coord, out, out_len, stream) bind(C, &
        name='ferry_mo_value')
      import
      integer(ferry_handle), value :: basis
      integer(c_signed_char), value :: transp
      integer(i8), value :: point_num
      type(c_ptr), value :: coord, out
      integer(i8), value :: out_len
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_mo_vgl(basis, transp, point_num, coord, out, out_len, stream) bind(C, &
        name='ferry_mo_vgl')
      import
      integer(ferry_handle), value :: basis
      integer(c_signed_char), value :: transp
      integer(i8), value :: point_num
      type(c_ptr), value :: coord, out
      integer(i8), value :: out_len
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_kernel_create(source, name, kernel) bind(C, name='ferry_kernel_create')
      import
      character(kind=c_char), intent(in) :: source(*), name(*)
      integer(ferry_handle), intent(inout) :: kernel
    end function
    integer(c_int) function c_kernel_create_from_file(path, name, kernel) bind(C, &
        name='ferry_kernel_create_from_file')
      import
      character(kind=c_char), intent(in) :: path(*), name(*)
      integer(ferry_handle), intent(inout) :: kernel
    end function
    integer(c_int) function c_kernel_create_from_memory(data, bytes, name, kernel) bind(C, &
        name='ferry_kernel_create_from_memory')
      import
      character(kind=c_char), intent(in) :: data(*)
      integer(c_size_t), value :: bytes
      character(kind=c_char), intent(in) :: name(*)
      integer(ferry_handle), intent(inout) :: kernel
    end function
    integer(c_int) function c_parallel_for(kernel, rank, extent, argc, argv, device, stream) bind(C, &
        name='ferry_parallel_for')
      import
      integer(ferry_handle), value :: kernel
      integer(c_int), value :: rank
      integer(i8), intent(in) :: extent(*)
      integer(c_int), value :: argc
      type(ferry_arg), intent(in) :: argv(*)
      integer(c_int), value :: device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_set_profiling(on) bind(C, name='ferry_set_profiling')
      import
      integer(c_int), value :: on
    end function
    integer(c_int) function c_get_counters(counters) bind(C, name='ferry_get_counters')
      import
      type(ferry_counters), intent(inout) :: counters
    end function
    integer(c_int) function c_get_kernel_counter(name, counter) bind(C, name='ferry_get_kernel_counter')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(ferry_counter), intent(inout) :: counter
    end function
    integer(c_int) function c_refuse(status, message) bind(C, name='ferry_fortran_refuse')
      import
      integer(c_int), value :: status
      character(kind=c_char), intent(in) :: message(*)
    end function
    integer(c_int) function c_basis_set_precision(basis, precision) bind(C, &
        name='ferry_basis_set_precision')
      import
      integer(ferry_handle), value :: basis
      integer(c_int), value :: precision
    end function
    integer(c_int) function c_basis_set_tolerance(basis, tolerance) bind(C, &
        name='ferry_basis_set_tolerance')
      import
      integer(ferry_handle), value :: basis
      real(c_double), value :: tolerance
    end function
    integer(c_int) function c_philox(counter, key, out) bind(C, name='ferry_philox')
      import
      integer(i4), intent(in) :: counter(*), key(*)
      type(*) :: out(*)
    end function
    integer(c_int) function c_fill(array, count, value, element_size, device, stream) bind(C, &
        name='ferry_fill')
      import
      type(c_ptr), value :: array
      integer(i8), value :: count
      type(c_ptr), value :: value
      integer(c_size_t), value :: element_size
      integer(c_int), value :: device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_prefix_sum(sums, terms, count, element_type, mode, device, stream) bind(C, &
        name='ferry_prefix_sum')
      import
      type(c_ptr), value :: sums, terms
      integer(i8), value :: count
      integer(i4), value :: element_type
      integer(c_int), value :: mode, device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_sort_by_key(keys, values, count, key_type, value_size, key_bits, device, &
        stream) bind(C, name='ferry_sort_by_key')
      import
      type(c_ptr), value :: keys, values
      integer(i8), value :: count
      integer(i4), value :: key_type
      integer(c_size_t), value :: value_size
      integer(c_int), value :: key_bits, device
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_kernel_create_with_options(source, name, options, kernel) bind(C, &
        name='ferry_kernel_create_with_options')
      import
      character(kind=c_char), intent(in) :: source(*), name(*), options(*)
      integer(ferry_handle), intent(inout) :: kernel
    end function
    integer(c_int) function c_kernel_create_from_file_with_options(path, name, options, kernel) bind(C, &
        name='ferry_kernel_create_from_file_with_options')
      import
      character(kind=c_char), intent(in) :: path(*), name(*), options(*)
      integer(ferry_handle), intent(inout) :: kernel
    end function
    integer(c_int) function c_basis_get_spins(basis, spin, len) bind(C, name='ferry_basis_get_spins')
      import
      integer(ferry_handle), value :: basis
      type(*) :: spin(*)
      integer(i8), value :: len
    end function
    integer(c_int) function c_basis_get_energies(basis, energy, len) bind(C, &
        name='ferry_basis_get_energies')
      import
      integer(ferry_handle), value :: basis
      type(*) :: energy(*)
      integer(i8), value :: len
    end function
    integer(c_int) function c_basis_get_determinants(basis, coefficient, coefficient_len, occupied, &
        occupied_len, index_base) bind(C, name='ferry_basis_get_determinants')
      import
      integer(ferry_handle), value :: basis
      type(*) :: coefficient(*)
      integer(i8), value :: coefficient_len
      type(*) :: occupied(*)
      integer(i8), value :: occupied_len
      integer(c_int), value :: index_base
    end function
    integer(c_int) function c_basis_get_ecp(basis, z_core, z_core_len, local_ang_mom, local_ang_mom_len) &
        bind(C, name='ferry_basis_get_ecp')
      import
      integer(ferry_handle), value :: basis
      type(*) :: z_core(*)
      integer(i8), value :: z_core_len
      type(*) :: local_ang_mom(*)
      integer(i8), value :: local_ang_mom_len
    end function
    integer(c_int) function c_basis_get_ecp_terms(basis, term, len, index_base) bind(C, &
        name='ferry_basis_get_ecp_terms')
      import
      integer(ferry_handle), value :: basis
      type(*) :: term(*)
      integer(i8), value :: len
      integer(c_int), value :: index_base
    end function
    integer(c_int) function c_basis_get_overlap(basis, overlap, len) bind(C, name='ferry_basis_get_overlap')
      import
      integer(ferry_handle), value :: basis
      type(*) :: overlap(*)
      integer(i8), value :: len
    end function
    integer(c_int) function c_basis_check_orthonormality(basis, result) bind(C, &
        name='ferry_basis_check_orthonormality')
      import
      integer(ferry_handle), value :: basis
      type(*) :: result
    end function
    integer(c_int) function c_attach(pointer, device) bind(C, name='ferry_attach')
      import
      type(c_ptr), value :: pointer
      integer(c_int), value :: device
    end function
    integer(c_int) function c_detach(pointer, flags, device) bind(C, name='ferry_detach')
      import
      type(c_ptr), value :: pointer
      integer(i4), value :: flags
      integer(c_int), value :: device
    end function
    integer(i8) function c_get_attach_count(pointer, device) bind(C, name='ferry_get_attach_count')
      import
      type(c_ptr), value :: pointer
      integer(c_int), value :: device
    end function
    integer(c_int) function c_map_enter_all(count, items, device) bind(C, name='ferry_map_enter_all')
      import
      integer(i8), value :: count
      type(ferry_map_item), intent(in) :: items(*)
      integer(c_int), value :: device
    end function
    integer(c_int) function c_map_exit_all(count, items, device) bind(C, name='ferry_map_exit_all')
      import
      integer(i8), value :: count
      type(ferry_map_item), intent(in) :: items(*)
      integer(c_int), value :: device
    end function
    integer(c_int) function c_wavefunction_read_trexio(path, device, psi) bind(C, &
        name='ferry_wavefunction_read_trexio')
      import
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: device
      integer(ferry_handle), intent(inout) :: psi
    end function
    integer(c_int) function c_wavefunction_create(nucleus_num, charge, coord, electron_up_num, &
        electron_dn_num, device, psi) bind(C, name='ferry_wavefunction_create')
      import
      integer(i8), value :: nucleus_num
      real(c_double), intent(in) :: charge(*), coord(*)
      integer(i8), value :: electron_up_num, electron_dn_num
      integer(c_int), value :: device
      integer(ferry_handle), intent(inout) :: psi
    end function
    integer(c_int) function c_wavefunction_get_info(psi, info) bind(C, name='ferry_wavefunction_get_info')
      import
      integer(ferry_handle), value :: psi
      type(*) :: info
    end function
    integer(c_int) function c_wavefunction_set_jastrow(psi, desc) bind(C, &
        name='ferry_wavefunction_set_jastrow')
      import
      integer(ferry_handle), value :: psi
      type(ferry_jastrow_desc), intent(in), optional :: desc
    end function
    integer(c_int) function c_wavefunction_set_determinants(psi, coefficient, determinant_num, occupied, &
        occupied_len, index_base) bind(C, name='ferry_wavefunction_set_determinants')
      import
      integer(ferry_handle), value :: psi
      real(c_double), intent(in) :: coefficient(*)
      integer(i8), value :: determinant_num
      integer(i4), intent(in) :: occupied(*)
      integer(i8), value :: occupied_len
      integer(c_int), value :: index_base
    end function
    integer(c_int) function c_wavefunction_set_ecp(psi, local_ang_mom, nucleus_num, term, term_num, &
        index_base) bind(C, name='ferry_wavefunction_set_ecp')
      import
      integer(ferry_handle), value :: psi
      integer(i4), intent(in) :: local_ang_mom(*)
      integer(i8), value :: nucleus_num
      type(ferry_ecp_term), intent(in) :: term(*)
      integer(i8), value :: term_num
      integer(c_int), value :: index_base
    end function
    integer(c_int) function c_wavefunction_set_cusp(psi, r_cusp, nucleus_num) bind(C, &
        name='ferry_wavefunction_set_cusp')
      import
      integer(ferry_handle), value :: psi
      real(c_double), intent(in) :: r_cusp(*)
      integer(i8), value :: nucleus_num
    end function
    integer(c_int) function c_wavefunction_set_precision(psi, precision) bind(C, &
        name='ferry_wavefunction_set_precision')
      import
      integer(ferry_handle), value :: psi
      integer(c_int), value :: precision
    end function
    integer(c_int) function c_basis_set_cusp(basis, r_cusp, nucleus_num, charge) bind(C, &
        name='ferry_basis_set_cusp')
      import
      integer(ferry_handle), value :: basis
      real(c_double), intent(in) :: r_cusp(*)
      integer(i8), value :: nucleus_num
      real(c_double), intent(in), optional :: charge(*)
    end function
    integer(c_int) function c_walkers_create(psi, walker_num, seed, walkers) bind(C, &
        name='ferry_walkers_create')
      import
      integer(ferry_handle), value :: psi
      integer(i8), value :: walker_num, seed
      integer(ferry_handle), intent(inout) :: walkers
    end function
    integer(c_int) function c_walkers_create_part(psi, preceding_num, walker_num, seed, walkers) bind(C, &
        name='ferry_walkers_create_part')
      import
      integer(ferry_handle), value :: psi
      integer(i8), value :: preceding_num, walker_num, seed
      integer(ferry_handle), intent(inout) :: walkers
    end function
    integer(c_int) function c_walkers_set_coord(walkers, coord, stream) bind(C, &
        name='ferry_walkers_set_coord')
      import
      integer(ferry_handle), value :: walkers
      type(c_ptr), value :: coord
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_get_coord(walkers, coord, stream) bind(C, &
        name='ferry_walkers_get_coord')
      import
      integer(ferry_handle), value :: walkers
      type(c_ptr), value :: coord
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_log_psi(walkers, log_psi, sign, stream) bind(C, &
        name='ferry_walkers_log_psi')
      import
      integer(ferry_handle), value :: walkers
      type(c_ptr), value :: log_psi, sign
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_gl(walkers, gl, stream) bind(C, name='ferry_walkers_gl')
      import
      integer(ferry_handle), value :: walkers
      type(c_ptr), value :: gl
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_gradient(walkers, electron, gradient, stream) bind(C, &
        name='ferry_walkers_gradient')
      import
      integer(ferry_handle), value :: walkers
      integer(i8), value :: electron
      type(c_ptr), value :: gradient
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_propose(walkers, electron, coord, ratio, gradient, stream) bind(C, &
        name='ferry_walkers_propose')
      import
      integer(ferry_handle), value :: walkers
      integer(i8), value :: electron
      type(c_ptr), value :: coord, ratio, gradient
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_accept(walkers, mask, stream) bind(C, name='ferry_walkers_accept')
      import
      integer(ferry_handle), value :: walkers
      type(c_ptr), value :: mask
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_local_energy(walkers, rotation, energy, stream) bind(C, &
        name='ferry_walkers_local_energy')
      import
      integer(ferry_handle), value :: walkers
      type(c_ptr), value :: rotation, energy
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_sweep(walkers, time_step, sweep_num, stream) bind(C, &
        name='ferry_walkers_sweep')
      import
      integer(ferry_handle), value :: walkers
      real(c_double), value :: time_step
      integer(i8), value :: sweep_num
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_copy(walkers, source, stream) bind(C, name='ferry_walkers_copy')
      import
      integer(ferry_handle), value :: walkers
      type(c_ptr), value :: source
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_get_accepted(walkers, accepted, stream) bind(C, &
        name='ferry_walkers_get_accepted')
      import
      integer(ferry_handle), value :: walkers
      type(c_ptr), value :: accepted
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_jastrow(walkers, parts, value, stream) bind(C, &
        name='ferry_walkers_jastrow')
      import
      integer(ferry_handle), value :: walkers
      integer(c_int), value :: parts
      type(c_ptr), value :: value
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_jastrow_gl(walkers, parts, gl, stream) bind(C, &
        name='ferry_walkers_jastrow_gl')
      import
      integer(ferry_handle), value :: walkers
      integer(c_int), value :: parts
      type(c_ptr), value :: gl
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_walkers_jastrow_change(walkers, parts, electron, coord, value, gradient, gl, &
        stream) bind(C, name='ferry_walkers_jastrow_change')
      import
      integer(ferry_handle), value :: walkers
      integer(c_int), value :: parts
      integer(i8), value :: electron
      type(c_ptr), value :: coord, value, gradient, gl
      integer(ferry_handle), value :: stream
    end function
    integer(c_int) function c_basis_create_general(desc, r_power, r_power_len, ao_shell, ao_shell_len, &
        device, basis) bind(C, name='ferry_basis_create_general')
      import
      type(ferry_basis_desc), intent(in) :: desc
      integer(i4), intent(in) :: r_power(*)
      integer(i8), value :: r_power_len
      integer(i4), intent(in) :: ao_shell(*)
      integer(i8), value :: ao_shell_len
      integer(c_int), value :: device
      integer(ferry_handle), intent(inout) :: basis
    end function
    integer(c_int) function c_basis_get_reals(basis, name, values, len) bind(C, &
        name='ferry_basis_get_reals')
      import
      integer(ferry_handle), value :: basis
      character(kind=c_char), intent(in) :: name(*)
      type(*) :: values(*)
      integer(i8), value :: len
    end function
    integer(c_int) function c_basis_get_integers(basis, name, values, len, index_base) bind(C, &
        name='ferry_basis_get_integers')
      import
      integer(ferry_handle), value :: basis
      character(kind=c_char), intent(in) :: name(*)
      type(*) :: values(*)
      integer(i8), value :: len
      integer(c_int), value :: index_base
    end function
  end interface

  ! An optional stream makes one wrapper serve both names.
  interface ferry_target_memcpy_async
    module procedure ferry_target_memcpy
  end interface
  interface ferry_target_memcpy_rect_async
    module procedure ferry_target_memcpy_rect
  end interface
  interface ferry_target_memset_async
    module procedure ferry_target_memset
  end interface

  interface ferry_basis_get_determinants
    module procedure basis_get_determinants_i4, basis_get_determinants_i8
  end interface
  interface ferry_basis_set_tolerance
    module procedure basis_set_tolerance_r4, basis_set_tolerance_r8
  end interface

  ! Each kind of integer array has a function, because gfortran misreads `shells%nucleus` through class(*).
  interface ferry_basis_create
    module procedure basis_create_i4, basis_create_i8
  end interface
  interface ferry_wavefunction_set_jastrow
    module procedure set_jastrow_i4, set_jastrow_i8, remove_jastrow
  end interface
  interface ferry_wavefunction_set_determinants
    module procedure set_determinants_i4, set_determinants_i8, set_coefficients
  end interface
  interface ferry_basis_get_atomic_numbers
    module procedure basis_get_atomic_numbers_i4, basis_get_atomic_numbers_i8
  end interface
  interface ferry_basis_select_mo
    module procedure basis_select_mo_i4, basis_select_mo_i8
  end interface
  interface ferry_uniform
    module procedure uniform_i4_i4_i4
    module procedure uniform_i4_i4_i8
    module procedure uniform_i4_i8_i4
    module procedure uniform_i4_i8_i8
    module procedure uniform_i8_i4_i4
    module procedure uniform_i8_i4_i8
    module procedure uniform_i8_i8_i4
    module procedure uniform_i8_i8_i8
  end interface
  interface ferry_normal
    module procedure normal_i4_i4_i4
    module procedure normal_i4_i4_i8
    module procedure normal_i4_i8_i4
    module procedure normal_i4_i8_i8
    module procedure normal_i8_i4_i4
    module procedure normal_i8_i4_i8
    module procedure normal_i8_i8_i4
    module procedure normal_i8_i8_i8
  end interface
  interface ferry_basis_get_spins
    module procedure basis_get_spins_i4, basis_get_spins_i8
  end interface
  interface ferry_basis_get_ecp
    module procedure basis_get_ecp_i4, basis_get_ecp_i8
  end interface
  interface ferry_wavefunction_set_ecp
    module procedure wavefunction_set_ecp_i4, wavefunction_set_ecp_i8
  end interface
  interface ferry_basis_create_general
    module procedure basis_create_general_i4, basis_create_general_i8
  end interface
  interface ferry_basis_get_integers
    module procedure basis_get_integers_i4, basis_get_integers_i8
  end interface

contains

  ! Conversions. A class(*) dummy argument in this module is an integer, or a logical, of any kind.

  !> An absent number becomes `default`, or else 0. Anything but an integer becomes `not_integer`.
  elemental integer(i8) function to_int64(number, default)
    class(*), intent(in), optional :: number
    integer, intent(in), optional :: default
    to_int64 = 0
    if (present(default)) to_int64 = default
    if (.not. present(number)) return
    to_int64 = not_integer
    select type (number)
    type is (integer(c_int8_t)); to_int64 = number
    type is (integer(c_int16_t)); to_int64 = number
    type is (integer(i4)); to_int64 = number
    type is (integer(i8)); to_int64 = number
    end select
  end function

  !> Clamps to the range of `int`, so that a number that is too large never wraps around to a valid one.
  elemental integer(c_int) function to_c_int(number, default)
    class(*), intent(in), optional :: number
    integer, intent(in), optional :: default
    integer(i8), parameter :: limit = huge(0_c_int)
    to_c_int = int(max(-limit, min(limit, to_int64(number, default))), c_int)
  end function

  !> Gives 1 for true, and 0 for false or absent. An integer stays as it is.
  integer(c_int) function to_c_flag(flag)
    class(*), intent(in), optional :: flag
    to_c_flag = to_c_int(flag)
    if (.not. present(flag)) return
    select type (flag)
    type is (logical(c_bool)); to_c_flag = merge(1_c_int, 0_c_int, flag)
    type is (logical(4)); to_c_flag = merge(1_c_int, 0_c_int, flag)
    type is (logical(8)); to_c_flag = merge(1_c_int, 0_c_int, flag)
    end select
  end function

  integer(c_int) function store_logical(flag, done) result(rc)
    integer(c_int), intent(in) :: flag
    class(*), intent(inout) :: done
    rc = FERRY_SUCCESS
    select type (done)
    type is (logical(c_bool)); done = flag /= 0
    type is (logical(4)); done = flag /= 0
    type is (logical(8)); done = flag /= 0
    class default; rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, 'a query needs a logical variable for done')
    end select
  end function

  integer(ferry_handle) function stream_or_sync(stream)
    integer(ferry_handle), intent(in), optional :: stream
    stream_or_sync = FERRY_SYNC
    if (present(stream)) stream_or_sync = stream
  end function

  !> Gives the device that was named, else the stream's device, else the default one.
  integer(c_int) function device_or_default(device, stream)
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    if (present(device)) then
      device_or_default = to_c_int(device)
    else
      device_or_default = ferry_stream_get_device(stream_or_sync(stream))
      ! Leave a bad stream for the call itself to refuse.
      if (device_or_default == FERRY_ERROR_INVALID_HANDLE) device_or_default = ferry_get_default_device()
    end if
  end function

  function to_c_string(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1) :: to_c_string
    to_c_string = trim(text)//c_null_char
  end function

  subroutine from_c_string(ptr, text)
    type(c_ptr), value :: ptr
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    text = ''
    if (.not. c_associated(ptr)) return
    call c_f_pointer(ptr, letters, [c_strlen(ptr)])
    text = transfer(letters, repeat(' ', size(letters)))
  end subroutine

  !> Turns a NUL-terminated text into a Fortran one.
  subroutine pad_with_blanks(text)
    character(*), intent(inout) :: text
    if (index(text, c_null_char) > 0) text(index(text, c_null_char):) = ''
  end subroutine

  !> Refuses an array of the wrong shape. It does nothing if `rc` is already a failure.
  subroutine check_shape(rc, what, given, needed)
    integer(c_int), intent(inout) :: rc
    character(*), intent(in) :: what
    integer(i8), intent(in) :: given(:), needed(:)
    character(48) :: texts(2)
    if (rc /= FERRY_SUCCESS .or. all(given == needed)) return
    write (texts(1), '(*(i0, :, ", "))') given
    write (texts(2), '(*(i0, :, ", "))') needed
    rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, &
      what//' has shape ('//trim(texts(1))//'), not ('//trim(texts(2))//')')
  end subroutine

  integer(c_int) function refuse_for_memory(caller)
    character(*), intent(in) :: caller
    refuse_for_memory = ferry_refuse(FERRY_ERROR_OUT_OF_MEMORY, &
      caller//': the host has no room for a copy of the arrays; free memory')
  end function

  ! The wrappers that follow from the C declarations.

  function ferry_status_name(status) result(answer)
    class(*), intent(in) :: status
    character(:), allocatable :: answer
    call from_c_string(c_status_name(to_c_int(status)), answer)
  end function

  function ferry_version() result(answer)
    character(:), allocatable :: answer
    call from_c_string(c_version(), answer)
  end function

  function ferry_set_default_device(device) result(answer)
    class(*), intent(in) :: device
    integer(c_int) :: answer
    answer = c_set_default_device(device_or_default(device))
  end function

  function ferry_get_device_info(info, device) result(answer)
    type(ferry_device_info), intent(out) :: info
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    info%struct_size = storage_size(info)/8
    answer = c_get_device_info(device_or_default(device), info)
    call pad_with_blanks(info%name)
    call pad_with_blanks(info%backend)
    call pad_with_blanks(info%architecture)
    call pad_with_blanks(info%driver)
  end function

  function ferry_check_backend(name) result(answer)
    character(*), intent(in) :: name
    integer(c_int) :: answer
    answer = c_check_backend(to_c_string(name))
  end function

  function ferry_get_uid_from_device(device) result(answer)
    class(*), intent(in), optional :: device
    character(:), allocatable :: answer
    call from_c_string(c_get_uid_from_device(device_or_default(device)), answer)
  end function

  function ferry_get_device_from_uid(uid) result(answer)
    character(*), intent(in) :: uid
    integer(c_int) :: answer
    answer = c_get_device_from_uid(to_c_string(uid))
  end function

  function ferry_set_num_threads(count) result(answer)
    class(*), intent(in) :: count
    integer(c_int) :: answer
    answer = c_set_num_threads(to_c_int(count))
  end function

  function ferry_target_alloc(bytes, device) result(answer)
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: device
    type(c_ptr) :: answer
    answer = c_target_alloc(to_int64(bytes), device_or_default(device))
  end function

  function ferry_target_alloc_managed(bytes, device) result(answer)
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: device
    type(c_ptr) :: answer
    answer = c_target_alloc_managed(to_int64(bytes), device_or_default(device))
  end function

  function ferry_target_alloc_pinned(bytes, device) result(answer)
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: device
    type(c_ptr) :: answer
    answer = c_target_alloc_pinned(to_int64(bytes), device_or_default(device))
  end function

  function ferry_target_free(ptr, device) result(answer)
    type(c_ptr), value :: ptr
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_target_free(ptr, device_or_default(device))
  end function

  function ferry_target_is_present_ptr(ptr, device) result(answer)
    type(c_ptr), value :: ptr
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_target_is_present(ptr, device_or_default(device))
  end function

  function ferry_target_is_accessible_ptr(ptr, bytes, device) result(answer)
    type(c_ptr), value :: ptr
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_target_is_accessible(ptr, to_int64(bytes), device_or_default(device))
  end function

  function ferry_target_associate_ptr_ptr(host, device_ptr, bytes, device_offset, device) result(answer)
    type(c_ptr), value :: host, device_ptr
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: device_offset, device
    integer(c_int) :: answer
    answer = c_target_associate_ptr(host, device_ptr, to_int64(bytes), to_int64(device_offset), &
        device_or_default(device))
  end function

  function ferry_target_disassociate_ptr_ptr(host, device) result(answer)
    type(c_ptr), value :: host
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_target_disassociate_ptr(host, device_or_default(device))
  end function

  function ferry_get_mapped_ptr_ptr(ptr, device) result(answer)
    type(c_ptr), value :: ptr
    class(*), intent(in), optional :: device
    type(c_ptr) :: answer
    answer = c_get_mapped_ptr(ptr, device_or_default(device))
  end function

  function ferry_target_register(ptr, bytes, device) result(answer)
    type(c_ptr), value :: ptr
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_target_register(ptr, to_int64(bytes), device_or_default(device))
  end function

  function ferry_target_unregister(ptr, device) result(answer)
    type(c_ptr), value :: ptr
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_target_unregister(ptr, device_or_default(device))
  end function

  function ferry_target_prefetch_ptr(ptr, bytes, device, stream) result(answer)
    type(c_ptr), value :: ptr
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_target_prefetch(ptr, to_int64(bytes), device_or_default(device, stream), &
        stream_or_sync(stream))
  end function

  function ferry_get_memory_info(info, device) result(answer)
    type(ferry_memory_info), intent(inout) :: info
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    info%struct_size = storage_size(info)/8
    answer = c_get_memory_info(device_or_default(device), info)
  end function

  function ferry_pool_trim(device) result(answer)
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_pool_trim(device_or_default(device))
  end function

  function ferry_map_enter_ptr(host, bytes, flags, device) result(answer)
    type(c_ptr), value :: host
    class(*), intent(in) :: bytes, flags
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_map_enter(host, to_int64(bytes), to_c_int(flags), device_or_default(device))
  end function

  function ferry_map_exit_ptr(host, bytes, flags, device) result(answer)
    type(c_ptr), value :: host
    class(*), intent(in) :: bytes, flags
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_map_exit(host, to_int64(bytes), to_c_int(flags), device_or_default(device))
  end function

  function ferry_get_map_count_ptr(host, device) result(answer)
    type(c_ptr), value :: host
    class(*), intent(in), optional :: device
    integer(i8) :: answer
    answer = c_get_map_count(host, device_or_default(device))
  end function

  function ferry_update_to_ptr(host, bytes, device, stream) result(answer)
    type(c_ptr), value :: host
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_update_to(host, to_int64(bytes), device_or_default(device, stream), stream_or_sync(stream))
  end function

  function ferry_update_from_ptr(host, bytes, device, stream) result(answer)
    type(c_ptr), value :: host
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_update_from(host, to_int64(bytes), device_or_default(device, stream), stream_or_sync(stream))
  end function

  function ferry_stream_create(stream, device) result(answer)
    integer(ferry_handle), intent(inout) :: stream
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_stream_create(device_or_default(device), stream)
  end function

  function ferry_stream_from_native(native, stream, device) result(answer)
    type(c_ptr), value :: native
    integer(ferry_handle), intent(inout) :: stream
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_stream_from_native(native, device_or_default(device), stream)
  end function

  function ferry_stream_query(stream, done) result(answer)
    integer(ferry_handle), intent(in) :: stream
    class(*), intent(inout) :: done
    integer(c_int) :: answer
    integer(c_int) :: done_flag
    answer = c_stream_query(stream, done_flag)
    if (answer == FERRY_SUCCESS) answer = store_logical(done_flag, done)
  end function

  function ferry_device_wait(device) result(answer)
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_device_wait(device_or_default(device))
  end function

  function ferry_event_record(event, stream) result(answer)
    integer(ferry_handle), intent(in) :: event
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_event_record(event, stream_or_sync(stream))
  end function

  function ferry_event_query(event, done) result(answer)
    integer(ferry_handle), intent(in) :: event
    class(*), intent(inout) :: done
    integer(c_int) :: answer
    integer(c_int) :: done_flag
    answer = c_event_query(event, done_flag)
    if (answer == FERRY_SUCCESS) answer = store_logical(done_flag, done)
  end function

  function ferry_basis_read_trexio(path, basis, device) result(answer)
    character(*), intent(in) :: path
    integer(ferry_handle), intent(inout) :: basis
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_basis_read_trexio(to_c_string(path), device_or_default(device), basis)
  end function

  function ferry_basis_get_info(basis, info) result(answer)
    integer(ferry_handle), intent(in) :: basis
    type(ferry_basis_info), intent(out) :: info
    integer(c_int) :: answer
    info%struct_size = storage_size(info)/8
    answer = c_basis_get_info(basis, info)
  end function

  function basis_get_atomic_numbers_i4(basis, atomic_number) result(answer)
    integer(ferry_handle), intent(in) :: basis
    integer(i4), intent(inout) :: atomic_number(:)
    integer(c_int) :: answer
    answer = c_basis_get_atomic_numbers(basis, atomic_number, size(atomic_number, kind=i8))
  end function

  function basis_get_atomic_numbers_i8(basis, atomic_number) result(answer)
    integer(ferry_handle), intent(in) :: basis
    integer(i8), intent(inout) :: atomic_number(:)
    integer(c_int) :: answer
    integer(i4), allocatable :: atomic_number_copy(:)
    allocate (atomic_number_copy(size(atomic_number, kind=i8)), stat=answer)
    if (answer /= 0) then
      answer = refuse_for_memory('ferry_basis_get_atomic_numbers')
      return
    end if
    atomic_number_copy(:) = not_written
    answer = c_basis_get_atomic_numbers(basis, atomic_number_copy, size(atomic_number, kind=i8))
    where (atomic_number_copy /= not_written) atomic_number = atomic_number_copy
  end function

  function basis_select_mo_i4(basis, index, index_base) result(answer)
    integer(ferry_handle), intent(in) :: basis
    integer(i4), intent(in) :: index(:)
    class(*), intent(in), optional :: index_base
    integer(c_int) :: answer
    integer(i8), allocatable :: index_copy(:)
    allocate (index_copy(size(index, kind=i8)), stat=answer)
    if (answer /= 0) then
      answer = refuse_for_memory('ferry_basis_select_mo')
      return
    end if
    index_copy(:) = index
    answer = c_basis_select_mo(basis, size(index, kind=i8), index_copy, to_c_int(index_base, 1))
  end function

  function basis_select_mo_i8(basis, index, index_base) result(answer)
    integer(ferry_handle), intent(in) :: basis
    integer(i8), intent(in) :: index(:)
    class(*), intent(in), optional :: index_base
    integer(c_int) :: answer
    answer = c_basis_select_mo(basis, size(index, kind=i8), index, to_c_int(index_base, 1))
  end function

  function ferry_basis_get_occupations(basis, occupation) result(answer)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: occupation(:)
    integer(c_int) :: answer
    answer = c_basis_get_occupations(basis, occupation, size(occupation, kind=i8))
  end function

  function ferry_ao_value_ptr(basis, transp, point_num, coord, out, out_len, stream) result(answer)
    integer(ferry_handle), intent(in) :: basis
    character, intent(in) :: transp
    class(*), intent(in) :: point_num
    type(c_ptr), value :: coord, out
    class(*), intent(in) :: out_len
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_ao_value(basis, ichar(transp, c_signed_char), to_int64(point_num), coord, out, &
        to_int64(out_len), stream_or_sync(stream))
  end function

  function ferry_ao_vgl_ptr(basis, transp, point_num, coord, out, out_len, stream) result(answer)
    integer(ferry_handle), intent(in) :: basis
    character, intent(in) :: transp
    class(*), intent(in) :: point_num
    type(c_ptr), value :: coord, out
    class(*), intent(in) :: out_len
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_ao_vgl(basis, ichar(transp, c_signed_char), to_int64(point_num), coord, out, &
        to_int64(out_len), stream_or_sync(stream))
  end function

  function ferry_mo_value_ptr(basis, transp, point_num, coord, out, out_len, stream) result(answer)
    integer(ferry_handle), intent(in) :: basis
    character, intent(in) :: transp
    class(*), intent(in) :: point_num
    type(c_ptr), value :: coord, out
    class(*), intent(in) :: out_len
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_mo_value(basis, ichar(transp, c_signed_char), to_int64(point_num), coord, out, &
        to_int64(out_len), stream_or_sync(stream))
  end function

  function ferry_mo_vgl_ptr(basis, transp, point_num, coord, out, out_len, stream) result(answer)
    integer(ferry_handle), intent(in) :: basis
    character, intent(in) :: transp
    class(*), intent(in) :: point_num
    type(c_ptr), value :: coord, out
    class(*), intent(in) :: out_len
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_mo_vgl(basis, ichar(transp, c_signed_char), to_int64(point_num), coord, out, &
        to_int64(out_len), stream_or_sync(stream))
  end function

  function ferry_kernel_create(source, name, kernel) result(answer)
    character(*), intent(in) :: source, name
    integer(ferry_handle), intent(inout) :: kernel
    integer(c_int) :: answer
    answer = c_kernel_create(to_c_string(source), to_c_string(name), kernel)
  end function

  function ferry_kernel_create_from_file(path, name, kernel) result(answer)
    character(*), intent(in) :: path, name
    integer(ferry_handle), intent(inout) :: kernel
    integer(c_int) :: answer
    answer = c_kernel_create_from_file(to_c_string(path), to_c_string(name), kernel)
  end function

  function ferry_set_profiling(on) result(answer)
    class(*), intent(in) :: on
    integer(c_int) :: answer
    answer = c_set_profiling(to_c_flag(on))
  end function

  function ferry_get_counters(counters) result(answer)
    type(ferry_counters), intent(inout) :: counters
    integer(c_int) :: answer
    counters%struct_size = storage_size(counters)/8
    answer = c_get_counters(counters)
  end function

  function ferry_get_kernel_counter(name, counter) result(answer)
    character(*), intent(in) :: name
    type(ferry_counter), intent(inout) :: counter
    integer(c_int) :: answer
    answer = c_get_kernel_counter(to_c_string(name), counter)
  end function

  function ferry_refuse(status, message) result(answer)
    class(*), intent(in) :: status
    character(*), intent(in) :: message
    integer(c_int) :: answer
    answer = c_refuse(to_c_int(status), to_c_string(message))
  end function

  function ferry_basis_set_precision(basis, precision) result(answer)
    integer(ferry_handle), intent(in) :: basis
    class(*), intent(in) :: precision
    integer(c_int) :: answer
    answer = c_basis_set_precision(basis, to_c_int(precision))
  end function

  elemental real(c_double) function uniform_i4_i4_i4(seed, item, draw) result(number)
    integer(i4), intent(in) :: seed
    integer(i4), intent(in) :: item
    integer(i4), intent(in) :: draw
    number = c_uniform(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function uniform_i4_i4_i8(seed, item, draw) result(number)
    integer(i4), intent(in) :: seed
    integer(i4), intent(in) :: item
    integer(i8), intent(in) :: draw
    number = c_uniform(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function uniform_i4_i8_i4(seed, item, draw) result(number)
    integer(i4), intent(in) :: seed
    integer(i8), intent(in) :: item
    integer(i4), intent(in) :: draw
    number = c_uniform(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function uniform_i4_i8_i8(seed, item, draw) result(number)
    integer(i4), intent(in) :: seed
    integer(i8), intent(in) :: item
    integer(i8), intent(in) :: draw
    number = c_uniform(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function uniform_i8_i4_i4(seed, item, draw) result(number)
    integer(i8), intent(in) :: seed
    integer(i4), intent(in) :: item
    integer(i4), intent(in) :: draw
    number = c_uniform(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function uniform_i8_i4_i8(seed, item, draw) result(number)
    integer(i8), intent(in) :: seed
    integer(i4), intent(in) :: item
    integer(i8), intent(in) :: draw
    number = c_uniform(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function uniform_i8_i8_i4(seed, item, draw) result(number)
    integer(i8), intent(in) :: seed
    integer(i8), intent(in) :: item
    integer(i4), intent(in) :: draw
    number = c_uniform(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function uniform_i8_i8_i8(seed, item, draw) result(number)
    integer(i8), intent(in) :: seed
    integer(i8), intent(in) :: item
    integer(i8), intent(in) :: draw
    number = c_uniform(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function normal_i4_i4_i4(seed, item, draw) result(number)
    integer(i4), intent(in) :: seed
    integer(i4), intent(in) :: item
    integer(i4), intent(in) :: draw
    number = c_normal(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function normal_i4_i4_i8(seed, item, draw) result(number)
    integer(i4), intent(in) :: seed
    integer(i4), intent(in) :: item
    integer(i8), intent(in) :: draw
    number = c_normal(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function normal_i4_i8_i4(seed, item, draw) result(number)
    integer(i4), intent(in) :: seed
    integer(i8), intent(in) :: item
    integer(i4), intent(in) :: draw
    number = c_normal(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function normal_i4_i8_i8(seed, item, draw) result(number)
    integer(i4), intent(in) :: seed
    integer(i8), intent(in) :: item
    integer(i8), intent(in) :: draw
    number = c_normal(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function normal_i8_i4_i4(seed, item, draw) result(number)
    integer(i8), intent(in) :: seed
    integer(i4), intent(in) :: item
    integer(i4), intent(in) :: draw
    number = c_normal(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function normal_i8_i4_i8(seed, item, draw) result(number)
    integer(i8), intent(in) :: seed
    integer(i4), intent(in) :: item
    integer(i8), intent(in) :: draw
    number = c_normal(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function normal_i8_i8_i4(seed, item, draw) result(number)
    integer(i8), intent(in) :: seed
    integer(i8), intent(in) :: item
    integer(i4), intent(in) :: draw
    number = c_normal(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  elemental real(c_double) function normal_i8_i8_i8(seed, item, draw) result(number)
    integer(i8), intent(in) :: seed
    integer(i8), intent(in) :: item
    integer(i8), intent(in) :: draw
    number = c_normal(int(seed, i8), int(item, i8), int(draw, i8))
  end function

  function ferry_fill_ptr(array, count, value, element_size, device, stream) result(answer)
    type(c_ptr), value :: array
    class(*), intent(in) :: count
    type(c_ptr), value :: value
    class(*), intent(in) :: element_size
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_fill(array, to_int64(count), value, to_int64(element_size), device_or_default(device, &
        stream), stream_or_sync(stream))
  end function

  function ferry_prefix_sum_ptr(sums, terms, count, element_type, mode, device, stream) result(answer)
    type(c_ptr), value :: sums, terms
    class(*), intent(in) :: count, element_type, mode
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_prefix_sum(sums, terms, to_int64(count), to_c_int(element_type), to_c_int(mode), &
        device_or_default(device, stream), stream_or_sync(stream))
  end function

  function ferry_sort_by_key_ptr(keys, values, count, key_type, value_size, key_bits, device, stream) &
      result(answer)
    type(c_ptr), value :: keys, values
    class(*), intent(in) :: count, key_type, value_size
    class(*), intent(in), optional :: key_bits, device
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_sort_by_key(keys, values, to_int64(count), to_c_int(key_type), to_int64(value_size), &
        to_c_int(key_bits), device_or_default(device, stream), stream_or_sync(stream))
  end function

  function ferry_kernel_create_with_options(source, name, options, kernel) result(answer)
    character(*), intent(in) :: source, name, options
    integer(ferry_handle), intent(inout) :: kernel
    integer(c_int) :: answer
    answer = c_kernel_create_with_options(to_c_string(source), to_c_string(name), to_c_string(options), &
        kernel)
  end function

  function ferry_kernel_create_from_file_with_options(path, name, options, kernel) result(answer)
    character(*), intent(in) :: path, name, options
    integer(ferry_handle), intent(inout) :: kernel
    integer(c_int) :: answer
    answer = c_kernel_create_from_file_with_options(to_c_string(path), to_c_string(name), &
        to_c_string(options), kernel)
  end function

  function basis_get_spins_i4(basis, spin) result(answer)
    integer(ferry_handle), intent(in) :: basis
    integer(i4), intent(inout) :: spin(:)
    integer(c_int) :: answer
    answer = c_basis_get_spins(basis, spin, size(spin, kind=i8))
  end function

  function basis_get_spins_i8(basis, spin) result(answer)
    integer(ferry_handle), intent(in) :: basis
    integer(i8), intent(inout) :: spin(:)
    integer(c_int) :: answer
    integer(i4), allocatable :: spin_copy(:)
    allocate (spin_copy(size(spin, kind=i8)), stat=answer)
    if (answer /= 0) then
      answer = refuse_for_memory('ferry_basis_get_spins')
      return
    end if
    spin_copy(:) = not_written
    answer = c_basis_get_spins(basis, spin_copy, size(spin, kind=i8))
    where (spin_copy /= not_written) spin = spin_copy
  end function

  function ferry_basis_get_energies(basis, energy) result(answer)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: energy(:)
    integer(c_int) :: answer
    answer = c_basis_get_energies(basis, energy, size(energy, kind=i8))
  end function

  function basis_get_ecp_i4(basis, z_core, local_ang_mom) result(answer)
    integer(ferry_handle), intent(in) :: basis
    integer(i4), intent(inout) :: z_core(:), local_ang_mom(:)
    integer(c_int) :: answer
    answer = c_basis_get_ecp(basis, z_core, size(z_core, kind=i8), local_ang_mom, size(local_ang_mom, &
        kind=i8))
  end function

  function basis_get_ecp_i8(basis, z_core, local_ang_mom) result(answer)
    integer(ferry_handle), intent(in) :: basis
    integer(i8), intent(inout) :: z_core(:), local_ang_mom(:)
    integer(c_int) :: answer
    integer(i4), allocatable :: z_core_copy(:)
    integer(i4), allocatable :: local_ang_mom_copy(:)
    allocate (z_core_copy(size(z_core, kind=i8)), stat=answer)
    if (answer /= 0) then
      answer = refuse_for_memory('ferry_basis_get_ecp')
      return
    end if
    z_core_copy(:) = not_written
    allocate (local_ang_mom_copy(size(local_ang_mom, kind=i8)), stat=answer)
    if (answer /= 0) then
      answer = refuse_for_memory('ferry_basis_get_ecp')
      return
    end if
    local_ang_mom_copy(:) = not_written
    answer = c_basis_get_ecp(basis, z_core_copy, size(z_core, kind=i8), local_ang_mom_copy, &
        size(local_ang_mom, kind=i8))
    where (z_core_copy /= not_written) z_core = z_core_copy
    where (local_ang_mom_copy /= not_written) local_ang_mom = local_ang_mom_copy
  end function

  function ferry_basis_get_ecp_terms(basis, term, index_base) result(answer)
    integer(ferry_handle), intent(in) :: basis
    type(ferry_ecp_term), intent(inout) :: term(:)
    class(*), intent(in), optional :: index_base
    integer(c_int) :: answer
    answer = c_basis_get_ecp_terms(basis, term, size(term, kind=i8), to_c_int(index_base, 1))
  end function

  function ferry_basis_check_orthonormality(basis, result) result(answer)
    integer(ferry_handle), intent(in) :: basis
    type(ferry_orthonormality), intent(out) :: result
    integer(c_int) :: answer
    result%struct_size = storage_size(result)/8
    answer = c_basis_check_orthonormality(basis, result)
    call pad_with_blanks(result%cause)
  end function

  function ferry_attach_ptr(pointer, device) result(answer)
    type(c_ptr), value :: pointer
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_attach(pointer, device_or_default(device))
  end function

  function ferry_detach_ptr(pointer, flags, device) result(answer)
    type(c_ptr), value :: pointer
    class(*), intent(in), optional :: flags, device
    integer(c_int) :: answer
    answer = c_detach(pointer, to_c_int(flags), device_or_default(device))
  end function

  function ferry_get_attach_count_ptr(pointer, device) result(answer)
    type(c_ptr), value :: pointer
    class(*), intent(in), optional :: device
    integer(i8) :: answer
    answer = c_get_attach_count(pointer, device_or_default(device))
  end function

  function ferry_map_enter_all_ptr(items, device) result(answer)
    type(ferry_map_item), intent(in) :: items(:)
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_map_enter_all(size(items, kind=i8), items, device_or_default(device))
  end function

  function ferry_map_exit_all_ptr(items, device) result(answer)
    type(ferry_map_item), intent(in) :: items(:)
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_map_exit_all(size(items, kind=i8), items, device_or_default(device))
  end function

  function ferry_wavefunction_read_trexio(path, psi, device) result(answer)
    character(*), intent(in) :: path
    integer(ferry_handle), intent(inout) :: psi
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_wavefunction_read_trexio(to_c_string(path), device_or_default(device), psi)
  end function

  function ferry_wavefunction_get_info(psi, info) result(answer)
    integer(ferry_handle), intent(in) :: psi
    type(ferry_wavefunction_info), intent(out) :: info
    integer(c_int) :: answer
    info%struct_size = storage_size(info)/8
    answer = c_wavefunction_get_info(psi, info)
  end function

  function wavefunction_set_ecp_i4(psi, local_ang_mom, term, index_base) result(answer)
    integer(ferry_handle), intent(in) :: psi
    integer(i4), intent(in) :: local_ang_mom(:)
    type(ferry_ecp_term), intent(in) :: term(:)
    class(*), intent(in), optional :: index_base
    integer(c_int) :: answer
    answer = c_wavefunction_set_ecp(psi, local_ang_mom, size(local_ang_mom, kind=i8), term, size(term, &
        kind=i8), to_c_int(index_base, 1))
  end function

  function wavefunction_set_ecp_i8(psi, local_ang_mom, term, index_base) result(answer)
    integer(ferry_handle), intent(in) :: psi
    integer(i8), intent(in) :: local_ang_mom(:)
    type(ferry_ecp_term), intent(in) :: term(:)
    class(*), intent(in), optional :: index_base
    integer(c_int) :: answer
    integer(i4), allocatable :: local_ang_mom_copy(:)
    allocate (local_ang_mom_copy(size(local_ang_mom, kind=i8)), stat=answer)
    if (answer /= 0) then
      answer = refuse_for_memory('ferry_wavefunction_set_ecp')
      return
    end if
    local_ang_mom_copy(:) = to_c_int(local_ang_mom)
    answer = c_wavefunction_set_ecp(psi, local_ang_mom_copy, size(local_ang_mom, kind=i8), term, size(term, &
        kind=i8), to_c_int(index_base, 1))
  end function

  function ferry_wavefunction_set_cusp(psi, r_cusp) result(answer)
    integer(ferry_handle), intent(in) :: psi
    real(c_double), intent(in) :: r_cusp(:)
    integer(c_int) :: answer
    answer = c_wavefunction_set_cusp(psi, r_cusp, size(r_cusp, kind=i8))
  end function

  function ferry_wavefunction_set_precision(psi, precision) result(answer)
    integer(ferry_handle), intent(in) :: psi
    class(*), intent(in) :: precision
    integer(c_int) :: answer
    answer = c_wavefunction_set_precision(psi, to_c_int(precision))
  end function

  function ferry_walkers_create(psi, walker_num, seed, walkers) result(answer)
    integer(ferry_handle), intent(in) :: psi
    class(*), intent(in) :: walker_num, seed
    integer(ferry_handle), intent(inout) :: walkers
    integer(c_int) :: answer
    if (to_int64(seed) == not_integer) then
      answer = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, 'ferry_walkers_create: seed must be an integer')
      return
    end if
    answer = c_walkers_create(psi, to_int64(walker_num), to_int64(seed), walkers)
  end function

  function ferry_walkers_create_part(psi, preceding_num, walker_num, seed, walkers) result(answer)
    integer(ferry_handle), intent(in) :: psi
    class(*), intent(in) :: preceding_num, walker_num, seed
    integer(ferry_handle), intent(inout) :: walkers
    integer(c_int) :: answer
    if (to_int64(seed) == not_integer) then
      answer = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, &
          'ferry_walkers_create_part: seed must be an integer')
      return
    end if
    answer = c_walkers_create_part(psi, to_int64(preceding_num), to_int64(walker_num), to_int64(seed), &
        walkers)
  end function

  function ferry_walkers_set_coord_ptr(walkers, coord, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    type(c_ptr), value :: coord
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_set_coord(walkers, coord, stream_or_sync(stream))
  end function

  function ferry_walkers_get_coord_ptr(walkers, coord, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    type(c_ptr), value :: coord
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_get_coord(walkers, coord, stream_or_sync(stream))
  end function

  function ferry_walkers_log_psi_ptr(walkers, log_psi, sign, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    type(c_ptr), value :: log_psi, sign
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_log_psi(walkers, log_psi, sign, stream_or_sync(stream))
  end function

  function ferry_walkers_gl_ptr(walkers, gl, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    type(c_ptr), value :: gl
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_gl(walkers, gl, stream_or_sync(stream))
  end function

  function ferry_walkers_gradient_ptr(walkers, electron, gradient, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    class(*), intent(in) :: electron
    type(c_ptr), value :: gradient
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_gradient(walkers, to_int64(electron), gradient, stream_or_sync(stream))
  end function

  function ferry_walkers_propose_ptr(walkers, electron, coord, ratio, gradient, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    class(*), intent(in) :: electron
    type(c_ptr), value :: coord, ratio, gradient
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_propose(walkers, to_int64(electron), coord, ratio, gradient, stream_or_sync(stream))
  end function

  function ferry_walkers_accept_ptr(walkers, mask, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    type(c_ptr), value :: mask
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_accept(walkers, mask, stream_or_sync(stream))
  end function

  function ferry_walkers_local_energy_ptr(walkers, rotation, energy, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    type(c_ptr), value :: rotation, energy
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_local_energy(walkers, rotation, energy, stream_or_sync(stream))
  end function

  function ferry_walkers_sweep(walkers, time_step, sweep_num, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    real(c_double), intent(in) :: time_step
    class(*), intent(in) :: sweep_num
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_sweep(walkers, time_step, to_int64(sweep_num), stream_or_sync(stream))
  end function

  function ferry_walkers_copy_ptr(walkers, source, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    type(c_ptr), value :: source
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_copy(walkers, source, stream_or_sync(stream))
  end function

  function ferry_walkers_get_accepted_ptr(walkers, accepted, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    type(c_ptr), value :: accepted
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_get_accepted(walkers, accepted, stream_or_sync(stream))
  end function

  function ferry_walkers_jastrow_ptr(walkers, parts, value, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    class(*), intent(in) :: parts
    type(c_ptr), value :: value
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_jastrow(walkers, to_c_int(parts), value, stream_or_sync(stream))
  end function

  function ferry_walkers_jastrow_gl_ptr(walkers, parts, gl, stream) result(answer)
    integer(ferry_handle), intent(in) :: walkers
    class(*), intent(in) :: parts
    type(c_ptr), value :: gl
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_jastrow_gl(walkers, to_c_int(parts), gl, stream_or_sync(stream))
  end function

  function ferry_walkers_jastrow_change_ptr(walkers, parts, electron, coord, value, gradient, gl, stream) &
      result(answer)
    integer(ferry_handle), intent(in) :: walkers
    class(*), intent(in) :: parts, electron
    type(c_ptr), value :: coord, value, gradient, gl
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: answer
    answer = c_walkers_jastrow_change(walkers, to_c_int(parts), to_int64(electron), coord, value, gradient, &
        gl, stream_or_sync(stream))
  end function

  function basis_create_general_i4(desc, r_power, ao_shell, basis, device) result(answer)
    type(ferry_basis_desc), intent(in) :: desc
    integer(i4), intent(in) :: r_power(:), ao_shell(:)
    integer(ferry_handle), intent(inout) :: basis
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    answer = c_basis_create_general(desc, r_power, size(r_power, kind=i8), ao_shell, size(ao_shell, &
        kind=i8), device_or_default(device), basis)
  end function

  function basis_create_general_i8(desc, r_power, ao_shell, basis, device) result(answer)
    type(ferry_basis_desc), intent(in) :: desc
    integer(i8), intent(in) :: r_power(:), ao_shell(:)
    integer(ferry_handle), intent(inout) :: basis
    class(*), intent(in), optional :: device
    integer(c_int) :: answer
    integer(i4), allocatable :: r_power_copy(:)
    integer(i4), allocatable :: ao_shell_copy(:)
    allocate (r_power_copy(size(r_power, kind=i8)), stat=answer)
    if (answer /= 0) then
      answer = refuse_for_memory('ferry_basis_create_general')
      return
    end if
    r_power_copy(:) = to_c_int(r_power)
    allocate (ao_shell_copy(size(ao_shell, kind=i8)), stat=answer)
    if (answer /= 0) then
      answer = refuse_for_memory('ferry_basis_create_general')
      return
    end if
    ao_shell_copy(:) = to_c_int(ao_shell)
    answer = c_basis_create_general(desc, r_power_copy, size(r_power, kind=i8), ao_shell_copy, &
        size(ao_shell, kind=i8), device_or_default(device), basis)
  end function

  function ferry_basis_get_reals(basis, name, values) result(answer)
    integer(ferry_handle), intent(in) :: basis
    character(*), intent(in) :: name
    real(c_double), intent(inout) :: values(:)
    integer(c_int) :: answer
    answer = c_basis_get_reals(basis, to_c_string(name), values, size(values, kind=i8))
  end function

  function basis_get_integers_i4(basis, name, values, index_base) result(answer)
    integer(ferry_handle), intent(in) :: basis
    character(*), intent(in) :: name
    integer(i4), intent(inout) :: values(:)
    class(*), intent(in), optional :: index_base
    integer(c_int) :: answer
    answer = c_basis_get_integers(basis, to_c_string(name), values, size(values, kind=i8), &
        to_c_int(index_base, 1))
  end function

  function basis_get_integers_i8(basis, name, values, index_base) result(answer)
    integer(ferry_handle), intent(in) :: basis
    character(*), intent(in) :: name
    integer(i8), intent(inout) :: values(:)
    class(*), intent(in), optional :: index_base
    integer(c_int) :: answer
    integer(i4), allocatable :: values_copy(:)
    allocate (values_copy(size(values, kind=i8)), stat=answer)
    if (answer /= 0) then
      answer = refuse_for_memory('ferry_basis_get_integers')
      return
    end if
    values_copy(:) = not_written
    answer = c_basis_get_integers(basis, to_c_string(name), values_copy, size(values, kind=i8), &
        to_c_int(index_base, 1))
    where (values_copy /= not_written) values = values_copy
  end function

  ! The wrappers that are written by hand.

  !> Prints the message and stops the program if `rc` is an error.
  subroutine ferry_check(rc)
    class(*), intent(in) :: rc
    character(:), allocatable :: message
    if (to_int64(rc) >= FERRY_HOST) return
    message = ferry_status_name(rc)
    if (to_int64(rc) == ferry_last_status()) message = message//': '//ferry_last_error()
    error stop message
  end subroutine

  function ferry_last_error() result(text)
    ! The length is not deferred, because gfortran keeps a deferred length in a variable that all threads share.
    character(c_strlen(c_last_error())) :: text
    character(:), allocatable :: message
    call from_c_string(c_last_error(), message)
    text = message
  end function

  integer(c_int) function ferry_target_memcpy(dst, src, bytes, dst_offset, src_offset, dst_device, src_device, stream) &
      result(rc)
    type(c_ptr), value :: dst, src
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: dst_offset, src_offset, dst_device, src_device
    integer(ferry_handle), intent(in), optional :: stream
    rc = c_target_memcpy_async(dst, src, to_int64(bytes), to_int64(dst_offset), to_int64(src_offset), &
      device_or_default(dst_device, stream), device_or_default(src_device, stream), stream_or_sync(stream))
  end function

  !> The lists are in C order, as in OpenMP: the last dimension is the fastest, and offsets count from 0.
  integer(c_int) function ferry_target_memcpy_rect(dst, src, element_size, num_dims, volume, dst_offsets, src_offsets, &
      dst_dimensions, src_dimensions, dst_device, src_device, stream) result(rc)
    type(c_ptr), value :: dst, src
    class(*), intent(in) :: element_size, num_dims
    class(*), intent(in) :: volume(:), dst_offsets(:), src_offsets(:), dst_dimensions(:), src_dimensions(:)
    class(*), intent(in), optional :: dst_device, src_device
    integer(ferry_handle), intent(in), optional :: stream
    if (to_int64(num_dims) > min(size(volume), size(dst_offsets), size(src_offsets), size(dst_dimensions), &
        size(src_dimensions))) then
      rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, 'ferry_target_memcpy_rect: a list is shorter than num_dims')
    else
      rc = c_target_memcpy_rect_async(dst, src, to_int64(element_size), to_c_int(num_dims), to_int64(volume), &
        to_int64(dst_offsets), to_int64(src_offsets), to_int64(dst_dimensions), to_int64(src_dimensions), &
        device_or_default(dst_device, stream), device_or_default(src_device, stream), stream_or_sync(stream))
    end if
  end function

  type(c_ptr) function ferry_target_memset(ptr, value, count, device, stream) result(answer)
    type(c_ptr), value :: ptr
    class(*), intent(in) :: value, count
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: rc
    answer = c_null_ptr
    if (to_int64(value) == not_integer) then
      rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, 'ferry_target_memset: value must be an integer')
    else
      answer = c_target_memset_async(ptr, to_c_int(iand(to_int64(value), 255_i8)), to_int64(count), &
        device_or_default(device, stream), stream_or_sync(stream))
    end if
  end function

  integer(c_int) function ferry_update_strided_to(host, element_size, extent, stride, flags, device, stream) &
      result(rc)
    type(c_ptr), value :: host
    class(*), intent(in) :: element_size, extent(:), stride(:)
    class(*), intent(in), optional :: flags, device
    integer(ferry_handle), intent(in), optional :: stream
    rc = FERRY_SUCCESS
    call check_shape(rc, 'ferry_update_strided_to: stride', shape(stride, i8), shape(extent, i8))
    if (rc == FERRY_SUCCESS) rc = c_update_strided_to(host, to_int64(element_size), &
      size(extent, kind=c_int), to_int64(extent), to_int64(stride), to_c_int(flags), &
      device_or_default(device, stream), stream_or_sync(stream))
  end function

  integer(c_int) function ferry_update_strided_from(host, element_size, extent, stride, flags, device, stream) &
      result(rc)
    type(c_ptr), value :: host
    class(*), intent(in) :: element_size, extent(:), stride(:)
    class(*), intent(in), optional :: flags, device
    integer(ferry_handle), intent(in), optional :: stream
    rc = FERRY_SUCCESS
    call check_shape(rc, 'ferry_update_strided_from: stride', shape(stride, i8), shape(extent, i8))
    if (rc == FERRY_SUCCESS) rc = c_update_strided_from(host, to_int64(element_size), &
      size(extent, kind=c_int), to_int64(extent), to_int64(stride), to_c_int(flags), &
      device_or_default(device, stream), stream_or_sync(stream))
  end function

  integer(c_int) function basis_create_i8(nucleus_coord, shell_nucleus, shell_ang_mom, shell_factor, prim_shell, &
      exponent, coefficient, prim_factor, ao_factor, basis, device, spherical, index_base, tolerance) result(rc)
    real(c_double), intent(in) :: nucleus_coord(:, :)
    integer(i8), dimension(:), intent(in) :: shell_nucleus, shell_ang_mom, prim_shell
    real(c_double), dimension(:), intent(in) :: shell_factor, exponent, coefficient, prim_factor, ao_factor
    integer(ferry_handle), intent(inout) :: basis
    class(*), intent(in), optional :: device, spherical, index_base
    real(c_double), intent(in), optional :: tolerance
    integer(i4), allocatable :: nuclei(:), ang_moms(:), shells(:)
    allocate (nuclei(size(shell_nucleus)), ang_moms(size(shell_ang_mom)), shells(size(prim_shell)), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_basis_create')
      return
    end if
    nuclei(:) = to_c_int(shell_nucleus)
    ang_moms(:) = to_c_int(shell_ang_mom)
    shells(:) = to_c_int(prim_shell)
    rc = basis_create_i4(nucleus_coord, nuclei, ang_moms, shell_factor, shells, exponent, coefficient, prim_factor, &
      ao_factor, basis, device, spherical, index_base, tolerance)
  end function

  integer(c_int) function basis_create_i4(nucleus_coord, shell_nucleus, shell_ang_mom, shell_factor, prim_shell, &
      exponent, coefficient, prim_factor, ao_factor, basis, device, spherical, index_base, tolerance) result(rc)
    real(c_double), intent(in) :: nucleus_coord(:, :)
    integer(i4), dimension(:), intent(in) :: shell_nucleus, shell_ang_mom, prim_shell
    real(c_double), dimension(:), intent(in) :: shell_factor, exponent, coefficient, prim_factor, ao_factor
    integer(ferry_handle), intent(inout) :: basis
    class(*), intent(in), optional :: device, spherical, index_base
    real(c_double), intent(in), optional :: tolerance
    character(*), parameter :: prefix = 'ferry_basis_create: '
    type(ferry_basis_desc) :: desc
    integer(i8) :: nuclei, shells, prims, axis
    integer(i4), allocatable, target :: indices(:)
    real(c_double), allocatable, target :: reals(:)

    nuclei = size(nucleus_coord, 2, i8)
    shells = size(shell_nucleus, kind=i8)
    prims = size(prim_shell, kind=i8)
    rc = FERRY_SUCCESS
    call check_shape(rc, prefix//'nucleus_coord', shape(nucleus_coord, i8), [3_i8, nuclei])
    call check_shape(rc, prefix//'shell_ang_mom, unlike shell_nucleus,', shape(shell_ang_mom, i8), [shells])
    call check_shape(rc, prefix//'shell_factor, unlike shell_nucleus,', shape(shell_factor, i8), [shells])
    call check_shape(rc, prefix//'exponent, unlike prim_shell,', shape(exponent, i8), [prims])
    call check_shape(rc, prefix//'coefficient, unlike prim_shell,', shape(coefficient, i8), [prims])
    call check_shape(rc, prefix//'prim_factor, unlike prim_shell,', shape(prim_factor, i8), [prims])
    if (rc /= FERRY_SUCCESS) return

    ! C needs contiguous copies. Each has a spare element so that an empty array has an address too.
    allocate (indices(2*shells + prims + 1), reals(3*prims + shells + 3*nuclei + size(ao_factor, kind=i8) + 1), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_basis_create')
      return
    end if
    indices(:shells) = shell_nucleus
    indices(1 + shells:2*shells) = shell_ang_mom
    indices(1 + 2*shells:2*shells + prims) = prim_shell
    reals(:prims) = exponent
    reals(1 + prims:2*prims) = coefficient
    reals(1 + 2*prims:3*prims) = prim_factor
    reals(1 + 3*prims:3*prims + shells) = shell_factor
    do axis = 1, 3
      reals(3*prims + shells + axis:3*prims + shells + 3*nuclei:3) = nucleus_coord(axis, :)
    end do
    reals(1 + 3*prims + shells + 3*nuclei:size(reals, kind=i8) - 1) = ao_factor
    desc = ferry_basis_desc(storage_size(desc)/8, nuclei, shells, prims, size(ao_factor, kind=i8), &
      spherical=to_c_flag(spherical), index_base=to_c_int(index_base, 1), tolerance=0, &
      shell_nucleus=c_loc(indices(1)), shell_ang_mom=c_loc(indices(1 + shells)), &
      prim_shell=c_loc(indices(1 + 2*shells)), &
      exponent=c_loc(reals(1)), coefficient=c_loc(reals(1 + prims)), prim_factor=c_loc(reals(1 + 2*prims)), &
      shell_factor=c_loc(reals(1 + 3*prims)), nucleus_coord=c_loc(reals(1 + 3*prims + shells)), &
      ao_factor=c_loc(reals(1 + 3*prims + shells + 3*nuclei)))
    if (present(tolerance)) desc%tolerance = tolerance
    rc = c_basis_create(desc, device_or_default(device), basis)
  end function

  integer(c_int) function ferry_basis_get_nuclei(basis, coord, charge) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout), optional :: coord(:, :), charge(:)
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    if (present(coord)) call check_shape(rc, 'ferry_basis_get_nuclei: coord', shape(coord, i8), &
      [3_i8, info%nucleus_num])
    if (present(charge)) call check_shape(rc, 'ferry_basis_get_nuclei: charge', shape(charge, i8), [info%nucleus_num])
    if (rc == FERRY_SUCCESS .and. present(coord)) rc = c_basis_get_nuclei(basis, info%nucleus_num, coord=coord)
    if (rc == FERRY_SUCCESS .and. present(charge)) rc = c_basis_get_nuclei(basis, info%nucleus_num, charge=charge)
  end function

  integer(c_int) function ferry_basis_set_mo(basis, coefficient) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(in) :: coefficient(:, :)
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    call check_shape(rc, 'ferry_basis_set_mo: coefficient(ao_num, mo_num)', shape(coefficient, i8), &
      [info%ao_num, size(coefficient, 2, i8)])
    if (rc == FERRY_SUCCESS) rc = c_basis_set_mo(basis, size(coefficient, 2, i8), coefficient)
  end function

  integer(c_int) function ferry_basis_get_mo(basis, coefficient) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: coefficient(:, :)
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    call check_shape(rc, 'ferry_basis_get_mo: coefficient(ao_num, mo_num)', shape(coefficient, i8), &
      [info%ao_num, info%mo_num])
    if (rc == FERRY_SUCCESS) rc = c_basis_get_mo(basis, coefficient, size(coefficient, kind=i8))
  end function

  integer(c_int) function ferry_basis_get_overlap(basis, overlap) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: overlap(:, :)
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    call check_shape(rc, 'ferry_basis_get_overlap: overlap(ao_num, ao_num)', shape(overlap, i8), &
      [info%ao_num, info%ao_num])
    if (rc == FERRY_SUCCESS) rc = c_basis_get_overlap(basis, overlap, size(overlap, kind=i8))
  end function

  integer(c_int) function basis_get_determinants_i4(basis, coefficient, occupied, index_base) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: coefficient(:)
    integer(i4), intent(inout) :: occupied(:, :)
    class(*), intent(in), optional :: index_base
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    ! A basis without determinants has a refusal of its own.
    if (rc == FERRY_SUCCESS .and. info%determinant_num > 0) call check_shape(rc, &
      'ferry_basis_get_determinants: occupied(electron_num, determinant_num)', shape(occupied, i8), &
      [info%electron_up_num + info%electron_dn_num, info%determinant_num])
    if (rc == FERRY_SUCCESS) rc = c_basis_get_determinants(basis, coefficient, size(coefficient, kind=i8), occupied, &
      size(occupied, kind=i8), to_c_int(index_base, 1))
  end function

  integer(c_int) function basis_get_determinants_i8(basis, coefficient, occupied, index_base) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: coefficient(:)
    integer(i8), intent(inout) :: occupied(:, :)
    class(*), intent(in), optional :: index_base
    integer(i4), allocatable :: copy(:, :)
    allocate (copy(size(occupied, 1, i8), size(occupied, 2, i8)), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_basis_get_determinants')
      return
    end if
    rc = basis_get_determinants_i4(basis, coefficient, copy, index_base)
    if (rc == FERRY_SUCCESS) occupied = copy
  end function

  integer(c_int) function basis_set_tolerance_r4(basis, tolerance) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_float), intent(in) :: tolerance
    rc = c_basis_set_tolerance(basis, real(tolerance, c_double))
  end function

  integer(c_int) function basis_set_tolerance_r8(basis, tolerance) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(in) :: tolerance
    rc = c_basis_set_tolerance(basis, tolerance)
  end function

  integer(c_int) function ferry_basis_set_cusp(basis, r_cusp, charge) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(in) :: r_cusp(:)
    real(c_double), intent(in), optional :: charge(:)
    if (present(charge)) then
      rc = FERRY_SUCCESS
      call check_shape(rc, 'ferry_basis_set_cusp: charge, unlike r_cusp,', shape(charge, i8), shape(r_cusp, i8))
      if (rc == FERRY_SUCCESS) rc = c_basis_set_cusp(basis, r_cusp, size(r_cusp, kind=i8), charge)
    else
      rc = c_basis_set_cusp(basis, r_cusp, size(r_cusp, kind=i8))
    end if
  end function

  integer(c_int) function ferry_wavefunction_create(charge, coord, electron_up_num, electron_dn_num, psi, device) &
      result(rc)
    real(c_double), intent(in) :: charge(:), coord(:, :)
    class(*), intent(in) :: electron_up_num, electron_dn_num
    integer(ferry_handle), intent(inout) :: psi
    class(*), intent(in), optional :: device
    rc = FERRY_SUCCESS
    call check_shape(rc, 'ferry_wavefunction_create: coord', shape(coord, i8), [3_i8, size(charge, kind=i8)])
    if (rc == FERRY_SUCCESS) rc = c_wavefunction_create(size(charge, kind=i8), charge, coord, &
      to_int64(electron_up_num), to_int64(electron_dn_num), device_or_default(device), psi)
  end function

  !> The orders follow from the shapes: a(aord + 1, type), b(bord + 1) and c(term, type). A part may be empty.
  integer(c_int) function set_jastrow_i4(psi, nucleus_type, kappa_ee, kappa_en, a, b, c, spin_independent, index_base) &
      result(rc)
    integer(ferry_handle), intent(in) :: psi
    integer(i4), intent(in) :: nucleus_type(:)
    real(c_double), intent(in) :: kappa_ee, kappa_en(:), a(:, :), b(:), c(:, :)
    class(*), intent(in), optional :: spin_independent, index_base
    character(*), parameter :: prefix = 'ferry_wavefunction_set_jastrow: '
    integer(i8), parameter :: terms_of_order(8) = [0, 2, 6, 13, 23, 37, 55, 78]
    type(ferry_wavefunction_info) :: info
    type(ferry_jastrow_desc) :: desc
    integer(i8) :: types, a_start, b_start, c_start
    integer(i4), allocatable, target :: indices(:)
    real(c_double), allocatable, target :: reals(:)

    types = size(kappa_en, kind=i8)
    rc = ferry_wavefunction_get_info(psi, info)
    call check_shape(rc, prefix//'nucleus_type', shape(nucleus_type, i8), [info%nucleus_num])
    if (size(a) > 0) call check_shape(rc, prefix//'a(aord + 1, type)', shape(a, i8), [max(2_i8, size(a, 1, i8)), types])
    if (size(b) > 0) call check_shape(rc, prefix//'b(bord + 1)', shape(b, i8), [max(2_i8, size(b, kind=i8))])
    if (size(c) > 0) call check_shape(rc, prefix//'c(term, type)', shape(c, i8), [size(c, 1, i8), types])
    if (rc == FERRY_SUCCESS .and. size(c) > 0 .and. all(terms_of_order /= size(c, 1, i8))) &
      rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, prefix//'c must have 2, 6, 13, 23, 37, 55 or 78 terms for a type')
    if (rc /= FERRY_SUCCESS) return

    ! C needs contiguous copies. The spare element gives an empty array an address too.
    a_start = 1 + types
    b_start = a_start + size(a, kind=i8)
    c_start = b_start + size(b, kind=i8)
    allocate (indices(size(nucleus_type)), reals(c_start + size(c, kind=i8)), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_wavefunction_set_jastrow')
      return
    end if
    indices(:) = nucleus_type
    reals(:) = [kappa_en, a, b, c, 0.0_c_double]
    desc = ferry_jastrow_desc(storage_size(desc)/8, types, &
      aord=merge(size(a, 1, i8) - 1, 0_i8, size(a) > 0), bord=max(size(b, kind=i8) - 1, 0_i8), &
      cord=count(terms_of_order <= size(c, 1, i8) .and. size(c) > 0, kind=i8), &
      spin_independent=to_c_flag(spin_independent), index_base=to_c_int(index_base, 1), &
      nucleus_type=c_loc(indices(1)), kappa_ee=kappa_ee, kappa_en=c_loc(reals(1)), a=c_loc(reals(a_start)), &
      b=c_loc(reals(b_start)), c=c_loc(reals(c_start)))
    rc = c_wavefunction_set_jastrow(psi, desc)
  end function

  integer(c_int) function set_jastrow_i8(psi, nucleus_type, kappa_ee, kappa_en, a, b, c, spin_independent, index_base) &
      result(rc)
    integer(ferry_handle), intent(in) :: psi
    integer(i8), intent(in) :: nucleus_type(:)
    real(c_double), intent(in) :: kappa_ee, kappa_en(:), a(:, :), b(:), c(:, :)
    class(*), intent(in), optional :: spin_independent, index_base
    rc = set_jastrow_i4(psi, to_c_int(nucleus_type), kappa_ee, kappa_en, a, b, c, spin_independent, index_base)
  end function

  integer(c_int) function remove_jastrow(psi) result(rc)
    integer(ferry_handle), intent(in) :: psi
    rc = c_wavefunction_set_jastrow(psi)
  end function

  integer(c_int) function set_determinants_i4(psi, coefficient, occupied, index_base) result(rc)
    integer(ferry_handle), intent(in) :: psi
    real(c_double), intent(in) :: coefficient(:)
    integer(i4), intent(in) :: occupied(:, :)
    class(*), intent(in), optional :: index_base
    type(ferry_wavefunction_info) :: info
    rc = ferry_wavefunction_get_info(psi, info)
    call check_shape(rc, 'ferry_wavefunction_set_determinants: occupied(electron_num, determinant_num)', &
      shape(occupied, i8), [info%electron_up_num + info%electron_dn_num, size(coefficient, kind=i8)])
    if (rc == FERRY_SUCCESS) rc = c_wavefunction_set_determinants(psi, coefficient, size(coefficient, kind=i8), &
      occupied, size(occupied, kind=i8), to_c_int(index_base, 1))
  end function

  integer(c_int) function set_determinants_i8(psi, coefficient, occupied, index_base) result(rc)
    integer(ferry_handle), intent(in) :: psi
    real(c_double), intent(in) :: coefficient(:)
    integer(i8), intent(in) :: occupied(:, :)
    class(*), intent(in), optional :: index_base
    integer(i4), allocatable :: copy(:, :)
    allocate (copy(size(occupied, 1, i8), size(occupied, 2, i8)), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_wavefunction_set_determinants')
      return
    end if
    copy(:, :) = to_c_int(occupied)
    rc = set_determinants_i4(psi, coefficient, copy, index_base)
  end function

  integer(c_int) function set_coefficients(psi, coefficient) result(rc)
    integer(ferry_handle), intent(in) :: psi
    real(c_double), intent(in) :: coefficient(:)
    rc = c_wavefunction_set_determinants(psi, coefficient, size(coefficient, kind=i8), [0_i4], 0_i8, 1_c_int)
  end function

  !> `data` holds a file's bytes, so its trailing blanks are kept.
  integer(c_int) function ferry_kernel_create_from_memory(data, name, kernel) result(rc)
    character(*), intent(in) :: data, name
    integer(ferry_handle), intent(inout) :: kernel
    rc = c_kernel_create_from_memory(data, len(data, c_size_t), to_c_string(name), kernel)
  end function

  integer(c_int) function ferry_parallel_for_args(kernel, extent, argv, device, stream) result(rc)
    integer(ferry_handle), intent(in) :: kernel
    class(*), intent(in) :: extent(:)
    type(ferry_arg) :: argv(:)
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    rc = c_parallel_for(kernel, size(extent, kind=c_int), to_int64(extent), size(argv, kind=c_int), argv, &
      device_or_default(device, stream), stream_or_sync(stream))
  end function

  !> The words are the bits of C's `uint32_t`.
  integer(c_int) function ferry_philox(counter, key, out) result(rc)
    integer(i4), intent(in) :: counter(:), key(:)
    integer(i4), intent(inout) :: out(:)
    rc = FERRY_SUCCESS
    call check_shape(rc, 'ferry_philox: counter', shape(counter, i8), [4_i8])
    call check_shape(rc, 'ferry_philox: key', shape(key, i8), [2_i8])
    call check_shape(rc, 'ferry_philox: out', shape(out, i8), [4_i8])
    if (rc == FERRY_SUCCESS) rc = c_philox(counter, key, out)
  end function

  ! These repeat the C helpers, because flang cannot call a C function that returns a struct.

  type(ferry_arg) function ferry_arg_array(ptr, bytes, element_type) result(arg)
    type(c_ptr), value :: ptr
    class(*), intent(in) :: bytes, element_type
    arg = ferry_arg(FERRY_KIND_POINTER, to_c_int(element_type), to_int64(bytes), transfer(ptr, 0_i8))
  end function

  type(ferry_arg) function ferry_arg_ptr(ptr) result(arg)
    type(c_ptr), value :: ptr
    arg = ferry_arg_array(ptr, 0, FERRY_TYPE_UNKNOWN)
  end function

  type(ferry_arg) function ferry_arg_struct(value, bytes) result(arg)
    type(c_ptr), value :: value
    class(*), intent(in) :: bytes
    arg = ferry_arg(FERRY_KIND_STRUCT, FERRY_TYPE_UNKNOWN, to_int64(bytes), transfer(value, 0_i8))
  end function

  type(ferry_arg) function ferry_arg_struct_array(ptr, count, element_bytes) result(arg)
    type(c_ptr), value :: ptr
    class(*), intent(in) :: count, element_bytes
    integer(i8) :: bytes
    ! A size that is negative or too large becomes one that the launch refuses.
    bytes = -1
    if (to_int64(count) >= 0 .and. to_int64(count) <= huge(0_i8)/max(1_c_int, to_c_int(element_bytes))) &
      bytes = to_int64(count)*max(0_c_int, to_c_int(element_bytes))
    arg = ferry_arg(FERRY_KIND_STRUCT_ARRAY, to_c_int(element_bytes), bytes, transfer(ptr, 0_i8))
  end function

  type(ferry_arg) function ferry_arg_f64(value) result(arg)
    real(c_double), intent(in) :: value
    arg = ferry_arg(FERRY_KIND_VALUE, FERRY_TYPE_F64, 0, transfer(value, 0_i8))
  end function

  type(ferry_arg) function ferry_arg_f32(value) result(arg)
    real(c_float), intent(in) :: value
    arg = ferry_arg(FERRY_KIND_VALUE, FERRY_TYPE_F32, 0, ibits(int(transfer(value, 0_i4), i8), 0, 32))
  end function

  !> Anything but an integer gets no kind, which the launch refuses.
  type(ferry_arg) function ferry_arg_i64(value) result(arg)
    class(*), intent(in) :: value
    arg = ferry_arg(FERRY_KIND_VALUE, FERRY_TYPE_I64, 0, to_int64(value))
    if (arg%bits == not_integer) arg%kind = 0
  end function

  !> A value that does not fit keeps its 64 bits, so that the launch can refuse it.
  type(ferry_arg) function ferry_arg_i32(value) result(arg)
    class(*), intent(in) :: value
    arg = ferry_arg_i64(value)
    if (arg%bits >= -2_i8**31 .and. arg%bits < 2_i8**31) arg%type = FERRY_TYPE_I32
  end function
end module
