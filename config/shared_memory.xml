<?xml version="1.0" encoding="UTF-8"?>
<!--
  A Fast DDS profile with a shared-memory segment that holds whole images; the default one holds 0.5 MB.
  At 8 MB, six processes fit in the 64 MB of /dev/shm that Docker gives by default.
  It acts on the publisher, so set FASTRTPS_DEFAULT_PROFILES_FILE to this file for the camera driver.
  The built-in transports stay on, so peers on other machines are reached as before.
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
</profiles>
