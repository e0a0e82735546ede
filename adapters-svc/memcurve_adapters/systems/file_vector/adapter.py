from memcurve_adapters.designs.vector_files import VectorFiles


class FileVector(VectorFiles):
    """The nearest events, with no filter."""
