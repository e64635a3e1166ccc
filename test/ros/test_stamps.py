from gestalt_perception.ros.transport.stamps import StampWatch

NOW = 1000 * 10**9


def test_an_old_stamp_counts_once_another_follows_or_nothing_repeats_it():
    watch = StampWatch()
    assert not watch.is_repeat(5, NOW)
    assert [watch.vouches_for(5, NOW, waited) for waited in (0, 2)] == [False, True]
    assert not watch.is_repeat(6, NOW) and watch.vouches_for(5, NOW, 0)
    watch.resume()
    assert not watch.is_repeat(7, NOW) and watch.is_repeat(7, NOW) and not watch.vouches_for(7, NOW, 0)


def test_a_fresh_stamp_counts_at_once_and_may_stand_still_with_the_clock():
    watch = StampWatch()
    assert not watch.is_repeat(NOW, NOW) and watch.vouches_for(NOW, NOW, 0)
    assert [watch.is_repeat(NOW, now) for now in (NOW, NOW + 1)] == [False, True]
