<!-- Reading, and flushing. JMX's other operations can load code into the server. -->
<restrict>
  <http><method>post</method></http>
  <commands><command>read</command></commands>
  <allow>
    <mbean>
      <name>org.apache.cassandra.db:type=StorageService</name>
      <operation>forceKeyspaceFlush*</operation>
    </mbean>
  </allow>
</restrict>
