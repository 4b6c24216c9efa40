"""An ament_python package that pip installs too."""

from pathlib import Path

from setuptools import find_packages, setup

# colcon reads this file's values as literals, so it must stay free of computed objects.
DEPLOY = ["onnxruntime>=1.17"]
CONSOLE = ["aiohttp>=3.9", "plotly>=5.18"]
JOINTS = ["pin>=3.3"]
PRETRAINED = ["transformers>=5.0,<6", "huggingface-hub>=1.0"]
TRAIN = [
    "torch>=2.5",
    "mujoco>=3.3",
    "tensorboard>=2.16",
    "matplotlib>=3.7",
    "imageio-ffmpeg>=0.5",
    "onnx>=1.16",
    "scipy>=1.10",
    "opencv-python-headless>=4.8",
    *PRETRAINED,
    *JOINTS,
    *DEPLOY,
    *CONSOLE,
]
DEVICES = {
    "franka": ["franky-control>=2.0,<3"],
    "opencv": ["opencv-python-headless>=4.8"],
    "realsense": ["pyrealsense2>=2.55"],
    "ros2-control": JOINTS,
    "so101": [*JOINTS, "ftservo-python-sdk>=2.0,<3"],
    "spacemouse": ["pyspacemouse>=2.1,<3"],
}
# Community builds of ROS 2 Jazzy, for machines where none is installed. They must all be of one build.
ROS_WHEELS = [
    "ros-jazzy-rclpy[fastrtps]==7.1.6",
    "ros-jazzy-diagnostic-msgs==5.3.6",
    "ros-jazzy-geometry-msgs==5.3.6",
    "ros-jazzy-sensor-msgs==5.3.6",
    "ros-jazzy-std-srvs==5.3.6",
    "ros-jazzy-trajectory-msgs==5.3.6",
    "ros-jazzy-visualization-msgs==5.3.6",
]

setup(
    name="robot_rl",
    version="0.1.0",
    description="Real-robot reinforcement learning for ROS 2, from demonstrations and takeovers",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["robot_rl", "robot_rl.*"]),
    package_data={
        "robot_rl": [
            "py.typed",
            "config/*.yaml",
            "config/*/*.yaml",
            "config/*.rviz",
            "sim/*/*.xml",
            "sim/*/*.urdf",
            "processes/*.xml",
            "drivers/*.rules",
        ],
        "robot_rl.console": ["page/*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/robot_rl"]),
        ("share/robot_rl", ["package.xml"]),
        ("share/robot_rl/launch", sorted(str(path) for path in Path("launch").glob("*.launch.py"))),
    ],
    install_requires=[
        "gymnasium>=1.0",
        "hydra-core>=1.3,<1.4",
        "numpy>=1.26",
        "pillow>=9.1",
        "pydantic>=2.6",
        "pyyaml>=6",
        "safetensors>=0.4",
    ],
    extras_require={
        "train": TRAIN,
        "ros": TRAIN + ROS_WHEELS,
        "deploy": DEPLOY,
        "console": CONSOLE,
        "ros-wheels": ROS_WHEELS,
        **DEVICES,
        "data": ["av>=15", "h5py>=3.10", "pyarrow>=17", "rosbags>=0.11"],
        "pretrained": PRETRAINED,
        "ray": [*TRAIN, "ray>=2.61,<3"],
        "lerobot": ["lerobot[diffusion,smolvla,training]>=0.7.1,<0.8; python_version >= '3.12'", *JOINTS],
        "openpi": ["msgpack>=1.0.5", "websockets>=15", *JOINTS],
        "wandb": ["wandb>=0.18"],
        "test": [
            "franky-sim",
            "import-linter",
            "mypy",
            "playwright",
            "py-trees",
            "pytest",
            "pytest-timeout",
            "pytest-xdist",
            "ruff",
            "scipy",
            "setuptools",
            "types-PyYAML",
            "wandb",
        ],
    },
    entry_points={"console_scripts": ["robot-rl = robot_rl.cli.main:main"]},
    zip_safe=False,
)
