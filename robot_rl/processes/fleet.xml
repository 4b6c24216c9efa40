<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for the one node that talks to other machines. discovery.py fills in the addresses.
     A message fits one Ethernet frame: losing a frame would otherwise lose all 45 of a large datagram. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>4194304</receiveBufferSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
      <interfaceWhiteList>$interfaces</interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="robot_rl" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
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
      <!-- Not the transport's maxMessageSize, which would also drop the large datagrams of this machine's nodes. -->
      <propertiesPolicy>
        <properties><property><name>fastdds.max_message_size</name><value>1400</value></property></properties>
      </propertiesPolicy>
    </rtps>
  </participant>
  <!-- A reader asks for lost frames only when it hears a heartbeat, which by default is every 3 s. -->
  <data_writer profile_name="robot_rl_writer" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <times><heartbeatPeriod><sec>0</sec><nanosec>150000000</nanosec></heartbeatPeriod></times>
  </data_writer>
</profiles>
