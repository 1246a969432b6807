# The x86 CPUs that have an emulated PMU. vpmu/settings.h explains the settings.
# shellcheck disable=SC2034

# x86_model NAME: sets `qemu_cpu`, `pmu` and `cpus`, or fails for a name that is not one of ours.
x86_model() {
    local core2=version=2,general=2,width=40,bus_ratio=8500 modern=full_writes=1,bus_ratio=40000
    local count=1
    case $1 in
    penryn) qemu_cpu=Penryn pmu=$core2 ;;
    penryn-dead) qemu_cpu=Penryn pmu=$core2,dead_fixed=4 ;;
    skylake) qemu_cpu=Skylake-Server pmu=version=4,$modern ;;
    icelake) qemu_cpu=Icelake-Server,model=106,-la57 pmu=version=5,general=8,fixed=4,$modern ;;
    alderlake)
        qemu_cpu=Skylake-Client,model=151,level=0x20 count=2
        pmu=version=5,general=6,full_writes=1,atoms=170 # every other CPU is an E-core
        ;;
    zen3) qemu_cpu=EPYC-Milan pmu=version=1,general=6 ;;
    zen4) qemu_cpu=EPYC-Milan,model=17,xlevel=0x80000022 pmu=version=2,general=6 ;;
    *) return 1 ;;
    esac
    qemu_cpu+=,-hypervisor,check=off cpus=${cpus:-$count}
}
