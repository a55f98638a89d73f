"""The order in which the weighted semaphore grants reservations."""

import asyncio

import pytest

from riskbound.api.semaphore import WeightedSemaphore
from riskbound.errors import BusyError


def create_semaphore(timeout=60):
    return WeightedSemaphore(10, timeout, lambda seconds: None)


def test_reservations_are_granted_in_order_and_a_cancelled_one_is_skipped():
    async def run_scenario():
        semaphore, order = create_semaphore(), []

        async def reserve(size):
            with await semaphore.reserve(size):
                order.append(size)

        with await semaphore.reserve(6) as first:
            cancelled, *others = [asyncio.create_task(reserve(size)) for size in (9, 99, 1)]
            await asyncio.sleep(0)
            cancelled.cancel()
            await asyncio.sleep(0)
            assert order == []
            await first.grow_to(8)
        await asyncio.gather(*others)
        assert order == [99, 1]
        assert semaphore.available == 10

    asyncio.run(run_scenario())


def test_of_two_growing_reservations_one_fails_and_the_other_has_priority():
    async def run_scenario():
        semaphore = create_semaphore()
        first, second = await semaphore.reserve(5), await semaphore.reserve(5)
        third = asyncio.create_task(semaphore.reserve(5))
        growth = asyncio.create_task(first.grow_to(6))
        await asyncio.sleep(0)
        with pytest.raises(BusyError), second:
            await second.grow_to(6)
        with first:
            await growth
            assert not third.done()
        await third
        assert semaphore.available == 5

    asyncio.run(run_scenario())


def test_a_wait_times_out():
    async def run_scenario():
        semaphore = create_semaphore(timeout=0)
        with await semaphore.reserve(10), pytest.raises(BusyError):
            await semaphore.reserve(1)
        assert semaphore.available == 10

    asyncio.run(run_scenario())
