%k = OpFunction %void None %kernel
%out = OpFunctionParameter %global_int
%entry = OpLabel
