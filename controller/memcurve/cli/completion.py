"""The names that the shell completes. Each source is imported only when asked, so that `--help` stays light."""


def packaged_names() -> list[str]:
    from memcurve_adapters.manifest import packaged_systems

    return sorted(packaged_systems())


def system_names() -> list[str]:
    """With the controls that the lab plays, which can be measured and not checked."""
    from memcurve_analysis.controls import CONTROLS

    return sorted([*packaged_names(), *CONTROLS])


def data_set_names() -> list[str]:
    from memcurve.plans.data_sets import DATA_SETS

    return sorted(DATA_SETS)
