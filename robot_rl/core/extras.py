"""Names the extra that brings a missing library."""

_EXTRAS = {
    **dict.fromkeys(("torch", "mujoco", "tensorboard", "matplotlib", "imageio_ffmpeg", "onnx"), "train"),
    **dict.fromkeys(("av", "h5py", "pyarrow", "rosbags"), "data"),
    "onnxruntime": "deploy",
    **dict.fromkeys(("msgpack", "websockets"), "openpi"),
    **dict.fromkeys(("aiohttp", "plotly"), "console"),
    "franky": "franka",
    "pyrealsense2": "realsense",
    "cv2": "opencv",
    "pyspacemouse": "spacemouse",
    "pinocchio": "ros2-control",
    **dict.fromkeys(("scservo_sdk", "serial"), "so101"),
}
_SYSTEM_PACKAGES = {"libusb-1.0": "libusb-1.0-0", "libudev": "libudev1", "control_msgs": "ros-jazzy-control-msgs"}


def explain_import(error: BaseException) -> str:
    """What to install, or nothing if `error` is not about a library that may be left out."""
    if not isinstance(error, ImportError):
        return ""
    for library, package in _SYSTEM_PACKAGES.items():
        if library in str(error):
            return f"This command needs {library}: sudo apt-get install {package}"
    extra = _EXTRAS.get(str(error.name).partition(".")[0])
    return f"This command needs {error.name}. Install robot_rl with its extra '{extra}'." if extra else ""
