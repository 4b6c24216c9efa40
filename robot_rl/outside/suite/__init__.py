"""Other people's benchmarks, with camera views. Importing this registers them, and imports no simulator."""

import gymnasium

gymnasium.register("robot_rl/MetaWorld-v0", f"{__name__}.meta_world:MetaWorld")
gymnasium.register("robot_rl/PickCube-v0", f"{__name__}.pick_cube:PickCube")
gymnasium.register("robot_rl/PushT-v0", f"{__name__}.push_t:PushT")
gymnasium.register("robot_rl/Robosuite-v0", f"{__name__}.robosuite:Robosuite")
