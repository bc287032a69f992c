// Our own small declarations of Unreal's basic types, with only what the plugin uses. They catch
// the plugin's own mistakes, and prove nothing about the real engine.
#pragma once

#include <algorithm>
#include <codecvt>
#include <functional>
#include <iostream>
#include <locale>

#include "../level.h"

using uint8 = uint8_t;
using uint16 = uint16_t;
using int32 = int32_t;
using uint32 = uint32_t;
using int64 = long long;
using TCHAR = wchar_t;

#define TEXT(text) L##text
#define UCLASS(...)
#define USTRUCT(...)
#define UENUM(...)
#define UPROPERTY(...)
#define UFUNCTION(...)
#define GENERATED_BODY()
#define STATECAST_API
#define WITH_EDITOR 1
#define WITH_DEV_AUTOMATION_TESTS 1
#define IMPLEMENT_MODULE(...)
#define DECLARE_LOG_CATEGORY_EXTERN(...)
#define DEFINE_LOG_CATEGORY(...)
#define UE_LOG(category, level, ...) Log(#level, __VA_ARGS__)
#define UE_PI 3.1415926535897932f
#define TCHAR_TO_UTF8(text) Utf8().to_bytes(text).c_str()
#define UTF8_TO_TCHAR(text) Utf8().from_bytes(text).c_str()
// Unreal takes these names.
#define check(...) static_assert(false)
#define verify(...) static_assert(false)
#define ensure(...) static_assert(false)

using Utf8 = std::wstring_convert<std::codecvt_utf8<wchar_t>>;

inline std::vector<std::string> GLog;
template <class... Values>
void Log(const char* Verbosity, const TCHAR* Format, Values... Texts) {
  static_assert((std::is_same_v<Values, const TCHAR*> && ...));
  std::wstring Line = Format;
  (Line.replace(Line.find(L"%s"), 2, Texts), ...);
  GLog.push_back(Verbosity + (": " + Utf8().to_bytes(Line)));
}

struct FString {
  std::wstring Chars;
  FString(const TCHAR* Text = L"") : Chars(Text) {}
  const TCHAR* operator*() const { return Chars.c_str(); }
  FString operator+(const FString& Other) const { return (Chars + Other.Chars).c_str(); }
  void operator+=(const FString& Other) { Chars += Other.Chars; }
  bool operator==(const FString& Other) const { return Chars == Other.Chars; }
  bool IsEmpty() const { return Chars.empty(); }
  bool Contains(const TCHAR* Part) const { return Chars.find(Part) != Chars.npos; }
  bool IsNumeric() const { return Chars.find_first_not_of(L"-.0123456789") == Chars.npos; }
  bool ToBool() const { return Chars == L"true" || Chars == L"1"; }
};
struct FName {
  FString Text;
  FName(const TCHAR* Name = L"") : Text(Name) {}
  FString ToString() const { return Text; }
  bool operator==(const FName&) const = default;
};
struct FCString {
  static double Atod(const TCHAR* Text) { return wcstod(Text, nullptr); }
  static int32 Atoi(const TCHAR* Text) { return int32(Atod(Text)); }
};

template <class T>
class TArray {
  std::vector<T> Items;

 public:
  TArray(std::initializer_list<T> List = {}) : Items(List) {}
  int32 Num() const { return int32(Items.size()); }
  void Add(const T& Item) { Items.push_back(Item); }
  template <class Key, class Value>
  void Add(Key First, Value Second) {
    Items.push_back({First, Second});
  }
  void Append(const TArray& More) { Items.insert(Items.end(), More.begin(), More.end()); }
  bool Contains(const T& Item) const { return std::find(begin(), end(), Item) != end(); }
  const T* GetData() const { return Items.data(); }
  const T& operator[](int32 I) const { return Items.at(I); }
  auto begin() const { return Items.begin(); }
  auto end() const { return Items.end(); }
};
template <class K, class V>
struct TPair {
  K Key;
  V Value;
};
template <class K, class V>
using TMap = TArray<TPair<K, V>>;
template <class T>
struct TOptional {
  std::optional<T> Held;
  bool IsSet() const { return Held.has_value(); }
  T Get(const T& Otherwise) const { return Held.value_or(Otherwise); }
};
template <class T>
using TSharedPtr = std::shared_ptr<T>;
template <class T>
using TSharedRef = std::shared_ptr<T>;
template <class T>
TSharedRef<T> MakeShared() {
  return std::make_shared<T>();
}

struct FDelegateHandle {};
template <class... Values>
struct TDelegate {
  const void* Owner;
  std::function<void(Values...)> Run;
  template <class T>
  static TDelegate CreateUObject(T* Object, void (T::*Method)(Values...)) {
    return {Object, [=](Values... Given) { (Object->*Method)(Given...); }};
  }
  static TDelegate CreateLambda(std::function<void(Values...)> Body) { return {nullptr, Body}; }
};
template <class... Values>
struct TMulticastDelegate {
  using FDelegate = TDelegate<Values...>;
  std::vector<FDelegate> Bound;
  FDelegateHandle Add(FDelegate Delegate) { return Bound.push_back(Delegate), FDelegateHandle(); }
  template <class T>
  void AddUObject(T* Object, void (T::*Method)(Values...)) {
    Add(FDelegate::CreateUObject(Object, Method));
  }
  void RemoveAll(const void* Owner) {
    std::erase_if(Bound, [&](const FDelegate& Each) { return Each.Owner == Owner; });
  }
  void Broadcast(Values... Given) const {
    for (const FDelegate& Each : Bound) Each.Run(Given...);
  }
};
#define DECLARE_DYNAMIC_MULTICAST_DELEGATE(Name) using Name = TMulticastDelegate<>
#define DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(Name, Type, _) \
  using Name = TMulticastDelegate<Type>

struct FMath {
  static auto Max(auto A, decltype(A) B) { return std::max(A, B); }
  static auto Min(auto A, decltype(A) B) { return std::min(A, B); }
  static auto Clamp(auto X, decltype(X) Low, decltype(X) High) { return std::clamp(X, Low, High); }
  static int64 RoundToInt(double X) { return llround(X); }
  static double Atan(double X) { return atan(X); }
  static double RadiansToDegrees(double X) { return X / kDegree; }
  static void RandInit(int32 Seed) { srand(Seed); }
  static void SRandInit(int32) {}
};

struct FVector3f {
  float X, Y, Z;
};
struct FVector2D {
  double X, Y;
};
struct FVector {
  double X = 0, Y = 0, Z = 0;
  static const FVector ZeroVector;
  FVector() = default;
  FVector(double InX, double InY, double InZ) : X(InX), Y(InY), Z(InZ) {}
  explicit FVector(const FVector3f& V) : X(V.X), Y(V.Y), Z(V.Z) {}
  FVector operator+(const FVector& V) const { return {X + V.X, Y + V.Y, Z + V.Z}; }
  FVector operator*(const FVector& V) const { return {X * V.X, Y * V.Y, Z * V.Z}; }
  FVector operator*(double S) const { return {X * S, Y * S, Z * S}; }
  FVector operator-() const { return *this * -1; }
  FVector operator^(const FVector& V) const {
    return {Y * V.Z - Z * V.Y, Z * V.X - X * V.Z, X * V.Y - Y * V.X};
  }
  double GetAbsMin() const { return std::min({fabs(X), fabs(Y), fabs(Z)}); }
  static double DistSquared(const FVector& A, const FVector& B) {
    return pow(std::hypot(A.X - B.X, A.Y - B.Y, A.Z - B.Z), 2);
  }
};
inline const FVector FVector::ZeroVector;

struct FRotator {
  double Pitch, Yaw, Roll;
};
struct FQuat {
  double X = 0, Y = 0, Z = 0, W = 1;
  FVector RotateVector(const FVector& V) const {
    const FVector Axis(X, Y, Z), Twice = (Axis ^ V) * 2;
    return V + Twice * W + (Axis ^ Twice);
  }
  FQuat Inverse() const { return {-X, -Y, -Z, W}; }
  FQuat operator*(const FQuat& Q) const {
    const FVector A(X, Y, Z), B(Q.X, Q.Y, Q.Z), V = B * W + A * Q.W + (A ^ B);
    return {V.X, V.Y, V.Z, W * Q.W - X * Q.X - Y * Q.Y - Z * Q.Z};
  }
};

struct FMatrix44f {
  float M[4][4];
};
struct FMatrix {
  double M[4][4] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}};
  static const FMatrix Identity;
  FMatrix() = default;
  explicit FMatrix(const FMatrix44f& From) { std::copy_n(&From.M[0][0], 16, &M[0][0]); }
  FMatrix operator*(const FMatrix& B) const {
    FMatrix Product(FMatrix44f{});
    for (int I = 0; I < 64; ++I)
      Product.M[I / 16][I / 4 % 4] += M[I / 16][I % 4] * B.M[I % 4][I / 4 % 4];
    return Product;
  }
  FMatrix Inverse() const {  // Of a rigid one.
    FMatrix Turn, Shift;
    for (int I = 0; I < 9; ++I) Turn.M[I / 3][I % 3] = M[I % 3][I / 3];
    for (int I = 0; I < 3; ++I) Shift.M[3][I] = -M[3][I];
    return Shift * Turn;
  }
};
inline const FMatrix FMatrix::Identity;

class FTransform {
  FQuat Rotation;
  FVector Translation, Scale{1, 1, 1};

 public:
  FTransform() = default;
  explicit FTransform(const FVector& At) : Translation(At) {}
  FTransform(const FRotator& R, const FVector& At, const FVector& Size = {1, 1, 1})
      : Translation(At), Scale(Size) {
    const auto [X, Y, Z, W] = rotator(R.Pitch, R.Yaw, R.Roll);
    Rotation = {X, Y, Z, W};
  }
  explicit FTransform(const FMatrix& From) {  // Of a rigid one.
    const auto& M = From.M;
    const double Yaw = atan2(M[0][1], M[0][0]), Pitch = atan2(M[0][2], hypot(M[0][0], M[0][1]));
    const auto Across = [&](int Row) { return M[Row][1] * cos(Yaw) - M[Row][0] * sin(Yaw); };
    const FRotator Turn{Pitch / kDegree, Yaw / kDegree, atan2(Across(2), Across(1)) / kDegree};
    *this = FTransform(Turn, {M[3][0], M[3][1], M[3][2]});
  }
  FQuat GetRotation() const { return Rotation; }
  FVector GetTranslation() const { return Translation; }
  FVector GetScale3D() const { return Scale; }
  void AddToTranslation(const FVector& By) { Translation = Translation + By; }
  FVector TransformPosition(const FVector& P) const {
    return Rotation.RotateVector(P * Scale) + Translation;
  }
  FVector InverseTransformPosition(const FVector& P) const {
    const FVector Shrink(1 / Scale.X, 1 / Scale.Y, 1 / Scale.Z);
    return Rotation.Inverse().RotateVector(P + -Translation) * Shrink;
  }
  FTransform operator*(FTransform Then) const {
    Then.Translation = Then.TransformPosition(Translation);
    Then.Rotation = Then.Rotation * Rotation;
    Then.Scale = Then.Scale * Scale;
    return Then;
  }
};

inline FMatrix FInverseRotationMatrix(const FRotator& Rotation) {
  FMatrix Axes;
  for (int I = 0; I < 3; ++I) {
    const FVector V = FTransform(Rotation, {}).TransformPosition(FVector(I == 0, I == 1, I == 2));
    Axes.M[0][I] = V.X, Axes.M[1][I] = V.Y, Axes.M[2][I] = V.Z;
  }
  return Axes;
}
inline FMatrix FReversedZPerspectiveMatrix(float HalfFov, float Width, float Height, float Near) {
  const float X = 1 / tanf(HalfFov);
  return FMatrix(FMatrix44f{{{X}, {0, X * Width / Height}, {0, 0, 0, 1}, {0, 0, Near}}});
}

struct FBox {
  FVector Min, Max;
  FVector GetExtent() const { return (Max + -Min) * 0.5; }
};
struct FBoxSphereBounds {
  FBox Box;
  FBox GetBox() const { return Box; }
};
struct FIntPoint {
  int32 X, Y;
};
struct FIntRect {
  int32 Left, Top, Right, Bottom;
  int32 Width() const { return Right - Left; }
  int32 Height() const { return Bottom - Top; }
};
struct FColor {
  uint8 B, G, R, A;
};
struct FLinearColor {
  float R = 0, G = 0, B = 0;
  FLinearColor operator*(float S) const { return {R * S, G * S, B * S}; }
  FLinearColor operator/(float S) const { return {R / S, G / S, B / S}; }
  bool IsAlmostBlack() const { return R + G + B < 1e-3f; }
};

struct FSceneViewProjectionData {
  FVector ViewOrigin;
  FMatrix ViewRotationMatrix, ProjectionMatrix;
  FIntRect ViewRect{};
  void SetViewRectangle(const FIntRect& Rect) { ViewRect = Rect; }
  const FIntRect& GetConstrainedViewRect() const { return ViewRect; }
  FMatrix ComputeViewProjectionMatrix() const {
    FMatrix Shift;
    Shift.M[3][0] = -ViewOrigin.X, Shift.M[3][1] = -ViewOrigin.Y, Shift.M[3][2] = -ViewOrigin.Z;
    return Shift * ViewRotationMatrix * ProjectionMatrix;
  }
};
struct FSceneView {
  static void ProjectWorldToScreen(const FVector& P, const FIntRect& Rect, const FMatrix& By,
                                   FVector2D& Pixel) {
    const auto Clip = [&](int I) {
      return P.X * By.M[0][I] + P.Y * By.M[1][I] + P.Z * By.M[2][I] + By.M[3][I];
    };
    Pixel = {Rect.Width() * (1 + Clip(0) / Clip(3)) / 2,
             Rect.Height() * (1 - Clip(1) / Clip(3)) / 2};
  }
};
