using System.IO;
using UnrealBuildTool;

public class Statecast : ModuleRules
{
	public Statecast(ReadOnlyTargetRules Target) : base(Target)
	{
		// The core includes the system's socket headers, which must not meet Unreal's macros.
		PCHUsage = PCHUsageMode.NoPCHs;
		bUseUnity = false;
		PrivateIncludePaths.Add(Path.Combine(ModuleDirectory, "Core"));

		PublicDependencyModuleNames.AddRange(
			new[] { "Core", "CoreUObject", "DeveloperSettings", "Engine", "InputCore" });
		PrivateDependencyModuleNames.AddRange(
			new[] { "ImageWrapper", "Landscape", "RenderCore", "RHI", "Slate", "SlateCore" });
		if (Target.Platform == UnrealTargetPlatform.Win64)
		{
			PublicSystemLibraries.Add("ws2_32.lib");
		}
	}
}
