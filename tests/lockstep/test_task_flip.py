from robot_rl.core.seeds import start_seed

FLIP = ("task=flip", "camera=none", "transport=local")


def demonstrate(lockstep, *overrides, count):
    actor, _ = lockstep(*FLIP, *overrides, demonstrate=True)
    return [actor.run_episode(None, "demo", index, start_seed("demo", 100, index)) for index in range(count)]


def test_the_operator_turns_the_tile_over(lockstep):
    assert [demo.info.ending for demo in demonstrate(lockstep, count=3)] == ["success"] * 3


def test_slow_motion_does_not(lockstep):
    assert demonstrate(lockstep, "safety.speed_scale=0.3", count=1)[0].info.ending == "timeout"
