# An SO-101 leader that LeRobot has calibrated, on teleop.leader.port. Its trigger works the gripper.
kind: leader
leader: {port: /dev/ttyACM1}
buttons: {close: 0, open: 1, gripper: null, start: null, confirm: null, resume: null, success: null, failure: null, discard: null}
