"""How the learner's loops are compiled."""

from numba import njit

kernel = njit(cache=True, error_model="numpy")

# For a loop that allocates nothing. Counting references to its arrays would cost more than its
# arithmetic, since it runs for well under a microsecond.
inner = njit(cache=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
