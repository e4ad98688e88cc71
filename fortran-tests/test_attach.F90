! Pointers inside derived types, and calls that map several arrays.
program test_attach
  use testing
  implicit none

  type :: system
    integer(i8) :: n = 0
    real(dp), allocatable :: x(:)
    real(dp), pointer :: v(:, :) => null()
    real(dp) :: fixed(2) = 0
  end type

  type, bind(C) :: view
    real(c_double) :: scale
    type(c_ptr) :: x
  end type

  call allocatable_and_pointer_components()
  call c_pointer_components()
  call deallocation_before_the_parent_ends()
  call refusals()
  call lists()
  call finish()

contains

  subroutine allocatable_and_pointer_components()
    type(system), target :: s
    type :: rank_one
      real(dp), allocatable :: x(:)
    end type
    type(rank_one) :: one
    integer(ferry_handle) :: kernel
    character(300) :: source
    call begin('a kernel follows allocatable and pointer components')
    write (source, '(a, i0, a)') 'typedef struct { long n; union { double *x; char x_descriptor[', &
      storage_size(one)/8, ']; }; double *v; } system; '// &
      'FERRY_KERNEL void push(ferry_index i, system *s) { s->x[i] += s->n * s->v[i]; }'
    if (not_made(ferry_kernel_create(source, 'push', kernel))) return
    allocate (s%x(-1:4), s%v(2, 3))
    s%x(:) = 1
    s%v = reshape(ramp(6), [2, 3])
    call ok(ferry_map_enter_all(FERRY_MAP_TO, s, s%x, s%v))
    call ok(ferry_attach(s, s%x))
    call ok(ferry_attach(s, s%v))
    s%n = 10
    call ok(ferry_update_to(s))
    call ok(ferry_parallel_for(kernel, 6, s))
    call ok(ferry_map_exit_all(FERRY_MAP_FROM, s, s%x, s%v))
    call expect(same(s%x, 1 + 10*ramp(6)) .and. lbound(s%x, 1) == -1, 'x')
    call expect(same(s%v, reshape(ramp(6), [2, 3])), 'v')
    deallocate (s%x, s%v)
    call ok(ferry_kernel_destroy(kernel))
  end subroutine

  subroutine c_pointer_components()
    real(dp), target :: x(3)
    type(view), target :: views(2), there
    call begin('a type(c_ptr) component, by its target and by its address')
    if (skip_on_host()) return
    x = 0
    views = view(1, c_loc(x))
    call ok(ferry_map_enter_all([FERRY_MAP_TO, FERRY_MAP_ALLOC], views, x))
    call ok(ferry_attach(views(2), x))
    call ok(ferry_attach_ptr(c_loc(views(2)%x)))
    call expect(ferry_get_attach_count(views(2), x) == 2, 'count')
    call expect(ferry_get_attach_count_ptr(c_loc(views(1)%x)) == 0, 'the other element')
    call ok(ferry_detach(views(2), x))
    call ok(ferry_update_from(views(2:1:-1)))
    call ok(ferry_copy_from_device(there, ferry_get_mapped_ptr(views(2))))
    call expect(address(there%x) == address(ferry_get_mapped_ptr(x)), 'the device''s pointer')
    call expect(address(views(2)%x) == address(c_loc(x)), 'the host''s pointer')
    call ok(ferry_detach_ptr(c_loc(views(2)%x)))
    call refused(ferry_detach(views(2), x, FERRY_MAP_PRESENT), FERRY_ERROR_NOT_PRESENT, 'is not attached')
    call ok(ferry_map_exit_all(FERRY_MAP_RELEASE, views, x))
  end subroutine

  subroutine deallocation_before_the_parent_ends()
    type(system), target :: s
    call begin('a component that was deallocated stays so')
    s%x = ramp(3)
    call ok(ferry_map_enter_all(FERRY_MAP_TO, s, s%x))
    call ok(ferry_attach(s, s%x))
    call ok(ferry_map_exit(s%x, FERRY_MAP_RELEASE))
    deallocate (s%x)
    call ok(ferry_map_exit(s, FERRY_MAP_FROM))
    call expect(.not. allocated(s%x), 'x')

    call begin('a component that was reallocated keeps its bounds')
    s%x = ramp(3)
    call ok(ferry_map_enter_all(FERRY_MAP_TO, s, s%x))
    call ok(ferry_attach(s, s%x))
    call ok(ferry_map_exit(s%x, FERRY_MAP_RELEASE))
    s%x = ramp(500)
    call ok(ferry_map_enter(s%x, FERRY_MAP_TO))
    call ok(ferry_attach(s, s%x))
    call ok(ferry_map_exit_all(FERRY_MAP_FROM, s, s%x))
    call expect(size(s%x) == 500, 'size')
  end subroutine

  subroutine refusals()
    type(system), target :: s(2)
    real(dp), target :: table(4, 2)
    call begin('what cannot be attached is refused')
    if (skip_on_host()) return
    table = 0
    s(1)%x = ramp(4)
    s(1)%v => table(::2, :)
    allocate (s(2)%x(0))
    call refused(ferry_attach(s(1), s(1)%x), FERRY_ERROR_NOT_PRESENT, 'map the structure first')
    call ok(ferry_map_enter(s, FERRY_MAP_TO))
    call refused(ferry_attach(s(1), s(1)%x), FERRY_ERROR_NOT_PRESENT, 'map that array first')
    call ok(ferry_map_enter(s(1)%x(:2), FERRY_MAP_TO))
    call refused(ferry_attach(s(1), s(1)%x), FERRY_ERROR_OUT_OF_RANGE, 'map the whole array')
    call refused(ferry_attach(s, s(1)%x), FERRY_ERROR_INVALID_ARGUMENT, 'one variable of a derived type')
    call refused(ferry_attach(s(2), s(1)%x), FERRY_ERROR_INVALID_ARGUMENT, 'nothing in parent points to component')
    call refused(ferry_attach(s(1), s(1)%fixed), FERRY_ERROR_INVALID_ARGUMENT, 'needs no attaching')
    call refused(ferry_attach(s(1), s(1)%v), FERRY_ERROR_NOT_CONTIGUOUS, 'component is not contiguous')
    call ok(ferry_attach(s(2), s(2)%x))
    call ok(ferry_map_exit_all(FERRY_MAP_RELEASE, s, s(1)%x(:2)))
  end subroutine

  subroutine lists()
    real(dp), target :: a(4), b(4)
    real(dp), allocatable, target :: missing(:)
    type(ferry_map_item) :: items(2)
    call begin('a list is mapped whole or not at all')
    if (skip_on_host()) return
    a = 1
    b = 2
    call refused(ferry_map_enter_all([FERRY_MAP_TO, FERRY_MAP_PRESENT], a, b), FERRY_ERROR_NOT_PRESENT, 'array 2 of 2: a2')
    call refused(ferry_map_enter_all([FERRY_MAP_TO], a, b), FERRY_ERROR_INVALID_ARGUMENT, 'one for each of the 2 arrays')
    call refused(ferry_map_enter_all(a, b), FERRY_ERROR_INVALID_ARGUMENT, 'flags must be one integer')
    call refused(ferry_map_enter_all(FERRY_MAP_TO, a, b(::2)), FERRY_ERROR_NOT_CONTIGUOUS, 'a2 is not contiguous')
    allocate (missing(1))
    deallocate (missing)
    call refused(ferry_map_enter_all(FERRY_MAP_TO, a, missing, b), FERRY_ERROR_INVALID_ARGUMENT, 'not allocated')
    call expect(live_maps() == 0, 'nothing is mapped')
    items = [ferry_map_item(c_loc(a), 32, FERRY_MAP_TO), ferry_map_item(c_loc(b), 32, FERRY_MAP_TO)]
    call ok(ferry_map_enter_all_ptr(items))
    a = 0
    b = 0
    call ok(ferry_map_exit_all([FERRY_MAP_FROM, FERRY_MAP_RELEASE], a, b, device=ferry_get_default_device()))
    call expect(nint(sum(a)) == 4 .and. nint(sum(b)) == 0, 'each array has its own flags')
    call expect(live_maps() == 0, 'both maps have ended')
  end subroutine
end program
