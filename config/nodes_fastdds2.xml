<?xml version="1.0" encoding="UTF-8"?>
<!--
  The profile of this package's own processes under Fast DDS 2: shared_memory.xml, and readers that ask at once for
  what a camera on the default transport has dropped. That setting's name differs between the versions.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>8388608</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
  <data_reader profile_name="prompt" is_default_profile="true">
    <times>
      <heartbeatResponseDelay>
        <sec>0</sec>
        <nanosec>200000</nanosec>
      </heartbeatResponseDelay>
    </times>
  </data_reader>
</profiles>
