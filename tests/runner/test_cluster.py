import os
from functools import partial

import pytest

from typolearn.errors import InputError
from typolearn.runner.cluster import Cluster


def test_a_tool_is_handed_to_tasks_and_results_keep_their_order(ray_address):
    with Cluster(ray_address, print) as cluster:
        tasks = [partial(pow, base) for base in range(12)]
        assert cluster.spread("Cubing", tasks, partial(int, 3)) == [n**3 for n in range(12)]


def test_a_task_that_kills_its_actor_is_an_error_and_no_hang(ray_address):
    with Cluster(ray_address, print) as cluster, pytest.raises(InputError, match="a worker died"):
        cluster.spread("Parsing", [os._exit], partial(int, 1))
