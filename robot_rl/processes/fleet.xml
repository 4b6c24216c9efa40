<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for the one node that talks to other machines. discovery.py fills in the addresses.
     A message fits one Ethernet frame: losing a frame would otherwise lose all 45 of a large datagram. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>memory</transport_id>
      <type>SHM</type>
      <segment_size>8388608</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
      <healthy_check_timeout_ms>150</healthy_check_timeout_ms>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
      <maxMessageSize>1400</maxMessageSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
      <interfaceWhiteList>$interfaces</interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="robot_rl" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>memory</transport_id>
        <transport_id>network</transport_id>
      </userTransports>
      <builtin>
        <metatrafficUnicastLocatorList>$ours</metatrafficUnicastLocatorList>
        <initialPeersList>$theirs</initialPeersList>
        <discovery_config>
          <leaseDuration><sec>10</sec></leaseDuration>
          <leaseAnnouncement><sec>1</sec><nanosec>0</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <!-- A reader asks for lost frames only when it hears a heartbeat, which by default is every 3 s. -->
  <data_writer profile_name="robot_rl_writer" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <times><heartbeatPeriod><sec>0</sec><nanosec>150000000</nanosec></heartbeatPeriod></times>
  </data_writer>
</profiles>
