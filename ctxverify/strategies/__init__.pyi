from ._assumptions import points as points
from ._contexts import contexts as contexts
from ._contexts import episodes as episodes
from ._values import rationals as rationals
from ._values import sign_vectors as sign_vectors
from ._values import ternary_vectors as ternary_vectors
from ._values import truth_tables as truth_tables
