! The one module of its host that the drop-in for MMM-physics uses. -DKIND_BYTES gives the precision.
module ccpp_kind_types
  implicit none
  integer, parameter :: kind_phys = KIND_BYTES
end module ccpp_kind_types
