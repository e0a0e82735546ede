from memcurve_adapters.installing import MissingError


def check(settings):
    if settings["fault"] == "checkpoint":
        raise MissingError("there is no checkpoint. Get one.")
