<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on this machine only.
     The lease outlasts any freeze that the supervisor puts up with. If only one of two nodes has dropped the other,
     they find each other again, but now and then never exchange their topics. A killed node is remembered as long.
     No shared memory: peers unlink the port that a frozen process rebuilds as it thaws, which leaves it deaf.
     Linux cuts the buffer to net.core.rmem_max. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>4194304</receiveBufferSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="robot_rl" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>loopback</transport_id>
      </userTransports>
      <builtin>
        <!-- Naming a unicast locator turns multicast off. -->
        <metatrafficUnicastLocatorList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></metatrafficUnicastLocatorList>
        <initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></initialPeersList>
        <discovery_config>
          <leaseDuration><sec>300</sec></leaseDuration>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
          <initialAnnouncements><count>10</count><period><sec>0</sec><nanosec>100000000</nanosec></period></initialAnnouncements>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <!-- A reader whose buffer overflowed asks again only when it hears a heartbeat, which by default is every 3 s. -->
  <data_writer profile_name="robot_rl_writer" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <times><heartbeatPeriod><sec>0</sec><nanosec>50000000</nanosec></heartbeatPeriod></times>
  </data_writer>
</profiles>
