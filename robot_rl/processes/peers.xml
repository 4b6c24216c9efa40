<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS with ROS_STATIC_PEERS, whose addresses discovery.py fills in. It listens on every interface, as ROS would,
     but has no shared memory. loopback.xml gives the reasons for that and for the rest. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>4194304</receiveBufferSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="robot_rl" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>network</transport_id>
      </userTransports>
      <builtin>
        <metatrafficUnicastLocatorList><locator><udpv4><address>0.0.0.0</address></udpv4></locator></metatrafficUnicastLocatorList>
        <initialPeersList>$peers</initialPeersList>
        <discovery_config>
          <leaseDuration><sec>300</sec></leaseDuration>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
          <initialAnnouncements><count>10</count><period><sec>0</sec><nanosec>100000000</nanosec></period></initialAnnouncements>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <data_writer profile_name="robot_rl_writer" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <times><heartbeatPeriod><sec>0</sec><nanosec>50000000</nanosec></heartbeatPeriod></times>
  </data_writer>
</profiles>
