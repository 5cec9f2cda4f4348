//! A directory that looks like WRF's to `wsm5-wrf`.

pub use crate::model_tree::Tree;

pub const WSM5: &str = "phys/module_mp_wsm5.F";
pub const WSM6: &str = "phys/module_mp_wsm6.F";
pub const SHARED_WSM6: &str = "phys/physics_mmm/mp_wsm6.F90";
pub const SHARED_RADII: &str = "phys/physics_mmm/mp_wsm6_effectRad.F90";
pub const DRIVER: &str = "phys/module_microphysics_driver.F";
pub const PHYSICS_INIT: &str = "phys/module_physics_init.F";
pub const OUTPUT: &str = "share/output_wrf.F";
pub const INPUT: &str = "share/input_wrf.F";
pub const REGISTRIES: [&str; 2] = ["Registry/Registry.EM", "Registry/Registry.EM_CHEM"];

/// The sources that read `RUN_ON_GPU` in WRF 3.0.
pub const GPU_ROUTE: [&str; 4] = [WSM5, DRIVER, "dyn_em/solve_em.F", "main/module_wrf_top.F"];

/// An MPI build that has local settings already. `make -f configure.wrf` shows them.
pub const CONFIGURE: &str = "ARCH_LOCAL = -DLOCAL # -DRUN_ON_GPU\nLIB_LOCAL = -lmine\n\
    ARCHFLAGS = $(ARCH_LOCAL) -DDM_PARALLEL\nshow:\n\t@echo $(ARCHFLAGS) / $(LIB_LOCAL)\n";

impl Tree {
    pub fn new(release: &str) -> Self {
        let tree = Self::empty("wsm5-wrf");
        tree.write("inc/version_decl", &format!("   CHARACTER (LEN=10) :: release_version = 'V{release:9}'\n"));
        tree.write("configure.wrf", CONFIGURE);
        let radius = if release < "4.2.2" { "" } else { "REAL, PARAMETER :: RE_QC_BG = 2.49E-6\n" };
        tree.write("share/module_model_constants.F", radius);
        let shares_physics = release >= "4.6";
        let wsm6 = if shares_physics { "mp_wsm6" } else { "module_mp_wsm6" };
        // The driver includes these three in its routines of the same purpose.
        let body = "   INTEGER, INTENT(IN) :: id\n   CALL mp_init()";
        tree.write(PHYSICS_INIT, &format!("   USE module_mp_wsm5\n   USE {wsm6}\n{body}"));
        tree.write(OUTPUT, "    CALL wrf_put_dom_ti_integer ( fid , 'MP_PHYSICS' , [4] , 1 , ierr )\n");
        tree.write(INPUT, "    CALL wrf_get_dom_ti_char ( fid , 'MMINLU', mminlu , ierr )\n");
        let shared = [SHARED_WSM6, SHARED_RADII].into_iter().filter(|_| shares_physics);
        for source in GPU_ROUTE.into_iter().chain([WSM6]).chain(REGISTRIES).chain(shared) {
            tree.write(source, &format!("! The stock {source}\n"));
        }
        tree
    }
}
